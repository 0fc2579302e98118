package server_test

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/calib/protocol"
	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/simulate"
	"github.com/eventvol/eventvol/market"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server/servertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// smallChain is two days before a CPI release.
var smallChain = sync.OnceValue(func() *simulate.Chain { return simulate.New(simulate.Config{Days: 8, Quotes: 800}) })

// calibrationRequest asks for some models of smallChain, on the base that fits it.
func calibrationRequest(models ...string) *pb.CalibrateEventRequest {
	return &pb.CalibrateEventRequest{
		Source:  &pb.CalibrateEventRequest_Snapshot{Snapshot: snapshotAfter(0)},
		Options: &pb.CalibrationOptions{Models: models, Base: "scaled"},
	}
}

// snapshotAfter returns smallChain's quotes, stamped later.
func snapshotAfter(delay time.Duration) *pb.Snapshot {
	snapshot := client.Snapshot(smallChain().Snapshot)
	snapshot.QuoteTime = timestamppb.New(smallChain().Snapshot.Time.Add(delay))
	return snapshot
}

func mustCalibrate(t testing.TB, c *client.Client, request *pb.CalibrateEventRequest) *pb.Calibration {
	t.Helper()
	calibration, err := c.Calibrate(t.Context(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	return calibration
}

// afterCPI is an at-the-money call that spans smallChain's event.
var afterCPI = market.Contract{Root: "SPXW", Expiry: market.NewDate(2026, time.March, 12), Right: market.Call, Strike: 6000}

func priceByID(id string, contracts ...market.Contract) *pb.PriceOptionsRequest {
	return &pb.PriceOptionsRequest{Source: &pb.PriceOptionsRequest_CalibrationId{CalibrationId: id}, Contracts: client.Contracts(contracts)}
}

func pricePublished(contracts ...market.Contract) *pb.PriceOptionsRequest {
	return &pb.PriceOptionsRequest{Source: &pb.PriceOptionsRequest_Underlying{Underlying: "SPX"}, Contracts: client.Contracts(contracts), AllowStale: true}
}

func mustPrice(t testing.TB, c *client.Client, request *pb.PriceOptionsRequest) *pb.PriceOptionsResponse {
	t.Helper()
	reply, err := c.Price(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantFailure(t testing.TB, err error, code codes.Code, reason string) *pb.Failure {
	t.Helper()
	failure := client.FailureOf(err)
	if codes.Code(failure.GetCode()) != code || failure.GetReason() != reason {
		t.Fatalf("got %v (reason %q), want %v with reason %q", err, failure.GetReason(), code, reason)
	}
	return failure
}

func wantEqual(t testing.TB, what string, got, want proto.Message) {
	t.Helper()
	if !proto.Equal(got, want) {
		t.Errorf("%s:\n got %.2000v\nwant %.2000v", what, got, want)
	}
}

// modelLike returns the gaussian model under another name, with a step before each fit.
func modelLike(name string, before func(context.Context, calib.Task) error) calib.Model {
	model := protocol.Gaussian
	model.Name = name
	model.Fit = func(ctx context.Context, task calib.Task) (calib.Fit, error) {
		if err := before(ctx, task); err != nil {
			return nil, err
		}
		return protocol.Gaussian.Fit(ctx, task)
	}
	return model
}

// turnstile is a model, "gated", whose fits wait until the test lets them through.
type turnstile struct {
	entered chan calib.Task
	pass    chan struct{} // send to let one through, or close to let all
}

func newTurnstile() (*turnstile, []calib.Model) {
	gate := &turnstile{make(chan calib.Task, 1000), make(chan struct{})}
	return gate, []calib.Model{modelLike("gated", func(ctx context.Context, task calib.Task) error {
		gate.entered <- task
		select {
		case <-gate.pass:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})}
}

// exchange makes an HTTP request on a connection of its own. Headers come as name and value.
func exchange(t testing.TB, transport *http.Transport, method, url, body string, headers ...string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	if transport == nil {
		transport = new(http.Transport)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// awaitMetric waits until a series, written as /metrics writes it, has a value.
func awaitMetric(t testing.TB, s *servertest.Running, series string, want float64) {
	t.Helper()
	line := "\n" + series + " " + strconv.FormatFloat(want, 'g', -1, 64) + "\n"
	awaitTrue(t, strings.TrimSpace(line), func() bool {
		_, page := exchange(t, nil, http.MethodGet, s.URL+"/metrics", "")
		return strings.Contains(page, line)
	})
}

func awaitTrue(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
