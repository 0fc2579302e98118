//go:build browser

package web_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/realdata"
	"github.com/eventvol/eventvol/internal/simulate"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/auth"
	"github.com/eventvol/eventvol/server/servertest"
)

const hostile = `<img src=x onerror="window.hacked=1">`

var demo = simulate.New(simulate.Config{Scatter: 0.08})

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func demoFile(t *testing.T) string {
	t.Helper()
	var content bytes.Buffer
	if err := quotefile.NewWriter(&content).Write(demo.Snapshot); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, "simulated.csv", content.Bytes())
}

func calibrate(t *testing.T, c *client.Client, snapshot market.Snapshot, publish bool) *pb.Calibration {
	t.Helper()
	calibration, err := c.Calibrate(t.Context(), &pb.CalibrateEventRequest{
		Source: &pb.CalibrateEventRequest_Snapshot{Snapshot: client.Snapshot(snapshot)}, Publish: publish,
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return calibration
}

func (b tab) awaitDesk() {
	b.Helper()
	for _, chart := range []string{"variance", "density", "smile"} {
		b.awaitChart(chart)
	}
	b.awaitText("#priced", "Event premium")
}

func TestUploadShowsChartsAndPricesAContract(t *testing.T) {
	running := servertest.Start(t, server.Config{})
	b := openTab(t, running.URL)
	b.await(`!document.querySelector("#empty").hidden`)
	b.upload(demoFile(t))
	b.awaitDesk()
	b.awaitText("#moves", "CPI")
	b.awaitText("#scorecard", "mixture")
	b.awaitText("#dropped", "no bid")
	b.awaitText("#stored", "SPX 2026-03-09 16:00")
	b.screenshots("simulated")

	b.do(chromedp.KeyEvent("]"))
	b.await(`document.querySelector("#price-expiry").value === "2026-03-12"`)
	b.typeInto("#price-strike", "6040\r")
	reply, err := running.Client().Price(t.Context(), &pb.PriceOptionsRequest{
		Source:    &pb.PriceOptionsRequest_CalibrationId{CalibrationId: evaluate[string](b, `location.hash.split("=")[1]`)},
		Contracts: []*pb.Contract{{Root: "SPXW", Expiry: "2026-03-12", Type: pb.OptionType_OPTION_TYPE_CALL, Strike: 6040}},
	})
	if err != nil {
		t.Fatal(err)
	}
	b.awaitText("#price", fmt.Sprintf("%.2f", reply.GetPrices()[0].GetPrice()))

	b.click("#scorecard tbody tr:nth-child(4) input")
	b.awaitText("[data-model]", "mixture")
	b.typeInto("#price-strike", "-5\r")
	b.awaitText("#priced .bad", "not a strike")
}

func TestHostileTextStaysText(t *testing.T) {
	b := openTab(t, servertest.Start(t, server.Config{}).URL)
	b.upload(writeFile(t, hostile+".csv", []byte(hostile+"\n")))
	b.awaitText("#status.bad", hostile)

	b.typeInto("#event-kind", hostile)
	b.typeInto("#event-time", "2026-03-11T10:00:00-04:00")
	b.upload(demoFile(t))
	b.awaitDesk()
	for _, place := range []string{"#moves", "#facts", "#stored", "#density-of", "#priced"} {
		b.awaitText(place, hostile)
	}
	if evaluate[bool](b, `"hacked" in window || document.querySelectorAll("img").length > 1`) {
		t.Error("a name became markup")
	}
}

func TestSignsInAndFollowsALiveUnderlying(t *testing.T) {
	token := strings.Repeat("t", 32)
	running := servertest.Start(t, server.Config{Auth: auth.Config{ReadOnlyTokens: []string{token}}})
	first := calibrate(t, running.Client(), demo.Snapshot, true)
	calibrate(t, running.Client(), demo.Snapshot, false) // newer, but not live
	b := openTab(t, running.URL+"/#live=SPX")
	b.typeInto("#token", token+"\r")
	b.awaitText("#facts", first.GetId())

	later := simulate.New(simulate.Config{Time: demo.Snapshot.Time.Add(10 * time.Minute)})
	b.awaitText("#facts", calibrate(t, running.Client(), later.Snapshot, true).GetId())
	b.click(`#stored li:nth-child(3) a`)
	b.awaitText("#facts", first.GetId())
}

func TestShowsAJobAndItsReport(t *testing.T) {
	running := servertest.Start(t, server.Config{})
	stored, err := running.Client().PutSnapshot(t.Context(), &pb.PutSnapshotRequest{Snapshot: client.Snapshot(demo.Snapshot)})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := running.Client().StartStudy(t.Context(), &pb.StartStudyRequest{
		Title: hostile, Panel: []*pb.PanelEntry{{SnapshotId: stored.GetSnapshotId()}}, Options: &pb.CalibrationOptions{Models: []string{"no-event", "gaussian"}},
	}); err != nil {
		t.Fatal(err)
	}
	b := openTab(t, running.URL)
	b.awaitText("#jobs", hostile+"study · succeeded")
	b.click("#jobs button")
	b.await(`document.querySelector("#report").open && document.querySelector("#report-frame").src.startsWith("blob:")`)
	b.screenshots("report")
}

func TestRealDownloads(t *testing.T) {
	b := openTab(t, servertest.Start(t, server.Config{}).URL)
	for name, quoted := range map[string]string{"formats/cboe-table-cpi-morning.csv": "2024-02-13", "chains/2026-08-10.csv.gz": "2026-08-10"} {
		b.upload(filepath.Join(realdata.Dir(t), name))
		b.awaitText("#facts", quoted)
		b.await(`document.querySelector("#price-expiry").value >= ` + "'" + quoted + "'" + ` && document.querySelector("#price-expiry").value.startsWith("` + quoted[:7] + `")`)
		b.awaitDesk()
		b.screenshots("real-" + quoted)
	}
}
