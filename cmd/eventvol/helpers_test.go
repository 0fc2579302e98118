package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/eventvol/eventvol/internal/simulate"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// outcome is what a command left on its streams.
type outcome struct {
	t        *testing.T
	args     []string
	status   int
	out, err string
}

func eventvol(t *testing.T, args ...string) outcome { return piped(t, "", args...) }

func piped(t *testing.T, stdin string, args ...string) outcome {
	var out, err bytes.Buffer
	status := run(t.Context(), args, &console{in: strings.NewReader(stdin), out: &out, err: &err})
	return outcome{t, args, status, out.String(), err.String()}
}

func (o outcome) contains(stream string, texts []string) {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(stream, text) {
			o.t.Errorf("%q: no %q in\n%s", o.args, text, stream)
		}
	}
}

// prints requires success, and some texts on standard output.
func (o outcome) prints(texts ...string) outcome {
	o.t.Helper()
	if o.status != 0 {
		o.t.Fatalf("%q: exit %d: %s", o.args, o.status, o.err)
	}
	o.contains(o.out, texts)
	return o
}

// notes requires success, and some texts on standard error.
func (o outcome) notes(texts ...string) outcome {
	o.t.Helper()
	o.prints().contains(o.err, texts)
	return o
}

// fails requires failure with no result, and some texts in the last line of standard error.
func (o outcome) fails(texts ...string) outcome {
	o.t.Helper()
	if o.status == 0 || o.out != "" {
		o.t.Fatalf("%q: exit %d with output\n%s", o.args, o.status, o.out)
	}
	o.contains(o.err[strings.LastIndex(o.err, "eventvol: "):], texts)
	return o
}

func (o outcome) decode(message proto.Message) {
	o.t.Helper()
	if err := protojson.Unmarshal([]byte(o.prints().out), message); err != nil {
		o.t.Fatal(err)
	}
}

// record is a row of CSV by column name.
type record map[string]string

func (r record) number(t *testing.T, column string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		t.Fatalf("%s of %v: %v", column, r, err)
	}
	return x
}

func (o outcome) records() (records []record) {
	o.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(o.prints().out)).ReadAll()
	if err != nil {
		o.t.Fatal(err)
	}
	for _, row := range rows[1:] {
		r := record{}
		for i, cell := range row {
			r[rows[0][i]] = cell
		}
		records = append(records, r)
	}
	return records
}

// calibrated runs calibrate --json.
func calibrated(t *testing.T, args ...string) *pb.Calibration {
	t.Helper()
	calibration := new(pb.Calibration)
	eventvol(t, append([]string{"calibrate", "--json"}, args...)...).decode(calibration)
	return calibration
}

// price runs price on contracts such as "SPXW,2026-03-13,C,6000", one a line.
func price(t *testing.T, contracts string, args ...string) outcome {
	return piped(t, "root,expiry,type,strike\n"+contracts, append([]string{"price", "--contracts", "-"}, args...)...)
}

func targetJump(t *testing.T, model *pb.ModelResult) *pb.Jump {
	t.Helper()
	i := slices.IndexFunc(model.Jumps, (*pb.Jump).GetTarget)
	if i < 0 {
		t.Fatalf("%s has no jump at the target: %v", model.Name, model.Failure)
	}
	return model.Jumps[i]
}

func dropped(calibration *pb.Calibration) map[string]int32 {
	counts := map[string]int32{}
	for _, d := range calibration.Preparation.Screening.Dropped {
		counts[d.Reason] = d.Count
	}
	return counts
}

// usual is a small chain at the close of Monday 2026-03-09, with a jump of 0.9% at Wednesday's CPI.
var usual = sync.OnceValue(func() *simulate.Chain { return smallChain(time.Time{}) })

func smallChain(at time.Time) *simulate.Chain {
	return simulate.New(simulate.Config{Time: at, Days: 8, Quotes: 900})
}

// changed returns a copy of a snapshot with each quote edited.
func changed(snapshot market.Snapshot, edit func(*market.Quote)) market.Snapshot {
	snapshot.Quotes = slices.Clone(snapshot.Quotes)
	for i := range snapshot.Quotes {
		edit(&snapshot.Quotes[i])
	}
	return snapshot
}

func quoteText(t *testing.T, snapshots ...market.Snapshot) string {
	t.Helper()
	var text strings.Builder
	w := quotefile.NewWriter(&text)
	for _, snapshot := range snapshots {
		if err := w.Write(snapshot); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func saveIn(t *testing.T, dir, name, contents string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func save(t *testing.T, contents string) string { return saveIn(t, t.TempDir(), "input.csv", contents) }

func saveQuotes(t *testing.T, snapshots ...market.Snapshot) string {
	return save(t, quoteText(t, snapshots...))
}

func contentsOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func day(year int, month time.Month, d int) market.Date { return market.NewDate(year, month, d) }
