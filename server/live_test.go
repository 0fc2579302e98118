package server_test

import (
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/servertest"
)

func openFeed(t testing.TB, c *client.Client, settings *pb.LiveSettings) *client.Feed {
	t.Helper()
	feed, err := c.OpenFeed(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	return feed
}

func mustSend(t testing.TB, feed *client.Feed, snapshot *pb.Snapshot) {
	t.Helper()
	if err := feed.Send(snapshot); err != nil {
		t.Fatal(err)
	}
}

func nextOutcome(t testing.TB, feed *client.Feed) *pb.CalibrateLiveResponse {
	t.Helper()
	outcome, err := feed.Next()
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestABadSnapshotNeverReplacesAFeedsGoodFit(t *testing.T) {
	c := servertest.InProcess(t, server.Config{})
	passed := &pb.Event{Kind: "NFP", Date: "2026-03-06"}
	feed := openFeed(t, c, &pb.LiveSettings{Publish: true, Events: []*pb.Event{passed}})
	mustSend(t, feed, snapshotAfter(0))
	cold := nextOutcome(t, feed).GetCalibration()
	if !cold.GetPublished() || !cold.Live || cold.DefaultModel != "market" || cold.Target.Kind != "CPI" || cold.Models[0].HeldOut != nil {
		t.Fatalf("the first outcome is %v", cold)
	}

	empty := snapshotAfter(time.Second)
	for _, q := range empty.Quotes {
		q.Bid, q.Ask = 0, 0
	}
	mustSend(t, feed, empty)
	if outcome := nextOutcome(t, feed); outcome.Sequence != 2 || outcome.GetFailure().GetReason() != "QUOTES_ARE_ZERO" {
		t.Errorf("a snapshot of zeros gave %v", outcome)
	}
	if id := mustPrice(t, c, pricePublished(afterCPI)).CalibrationId; id != cold.Id {
		t.Errorf("prices come from %s, want %s", id, cold.Id)
	}

	mustSend(t, feed, snapshotAfter(2*time.Second))
	feed.Close()
	warm := nextOutcome(t, feed).GetCalibration()
	if !warm.GetPublished() || warm.Models[0].Steps >= cold.Models[0].Steps {
		t.Errorf("the warm fit took %d steps and the cold one %d; published is %v", warm.Models[0].Steps, cold.Models[0].Steps, warm.Published)
	}
	if _, err := feed.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the closed feed ended with %v", err)
	}
}

func TestAFastFeedSkipsToItsNewestSnapshot(t *testing.T) {
	gate, gated := newTurnstile()
	s := servertest.Start(t, server.Config{ExtraModels: gated})
	feed := openFeed(t, s.Dial(t), &pb.LiveSettings{Options: &pb.CalibrationOptions{Models: []string{"gated"}, Base: "scaled"}})
	mustSend(t, feed, snapshotAfter(0))
	if task := <-gate.entered; task.Previous != nil {
		t.Error("the first fit had a warm start")
	}
	for second := range 9 {
		mustSend(t, feed, snapshotAfter(time.Duration(1+second)*time.Second))
	}
	awaitMetric(t, s, `eventvol_live_snapshots_total{outcome="skipped"}`, 8)

	gate.pass <- struct{}{}
	if outcome := nextOutcome(t, feed); outcome.Sequence != 1 {
		t.Errorf("got outcome %d first", outcome.Sequence)
	}
	if task := <-gate.entered; task.Previous == nil {
		t.Error("the second fit had no warm start")
	}
	gate.pass <- struct{}{}
	if outcome := nextOutcome(t, feed); outcome.Sequence != 10 || outcome.GetCalibration().GetPublished() {
		t.Errorf("got outcome %d, want 10, unpublished", outcome.Sequence)
	}
}

func TestASlowConsumerGetsNoBacklog(t *testing.T) {
	const snapshots = 40
	s := servertest.Start(t, server.Config{})
	stream, err := dialNarrow(t, s).CalibrateLive(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// With its curves each reply has some 5 kB, so the connection's buffers hold only the first few.
	settings := &pb.LiveSettings{IncludeCurves: true, Options: &pb.CalibrationOptions{Models: []string{"gaussian", "mixture", "contaminated"}}}
	for i := range snapshots {
		if err := stream.Send(&pb.CalibrateLiveRequest{Settings: settings, Snapshot: snapshotAfter(time.Duration(i) * time.Second)}); err != nil {
			t.Fatal(err)
		}
		awaitMetric(t, s, `eventvol_live_snapshots_total{outcome="fitted"}`, float64(i+1))
	}
	for replies := 1; ; replies++ {
		outcome, err := stream.Recv()
		if err != nil || replies > snapshots/2 {
			t.Fatalf("%d replies did not reach the newest: %v", replies, err)
		}
		if outcome.Sequence == snapshots {
			return
		}
	}
}

func TestSettingsThatCannotWorkEndTheFeed(t *testing.T) {
	c := servertest.InProcess(t, server.Config{})
	_, err := openFeed(t, c, &pb.LiveSettings{Options: &pb.CalibrationOptions{Models: []string{"sabr"}}}).Next()
	wantFailure(t, err, codes.InvalidArgument, "UNKNOWN_MODEL")
}

func TestPricingSeesOneCalibrationWholeWhileAFeedPublishes(t *testing.T) {
	c := servertest.InProcess(t, server.Config{})
	feed := openFeed(t, c, &pb.LiveSettings{Publish: true})
	mustSend(t, feed, snapshotAfter(0))
	nextOutcome(t, feed)

	var (
		pricer sync.WaitGroup
		done   = make(chan struct{})
		seen   = map[string]*pb.OptionPrice{}
	)
	pricer.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			default:
			}
			reply, err := c.Price(t.Context(), pricePublished(afterCPI))
			if err != nil {
				t.Error(err)
				return
			}
			seen[reply.CalibrationId] = reply.Prices[0]
		}
	})
	for minute := range 5 {
		mustSend(t, feed, snapshotAfter(time.Duration(1+minute)*time.Minute))
		nextOutcome(t, feed)
	}
	close(done)
	pricer.Wait()
	for id, price := range seen {
		wantEqual(t, "the price from "+id, price, mustPrice(t, c, priceByID(id, afterCPI)).Prices[0])
	}
}
