package quotefile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// With one thread a file is read row by row, which is the reference.
func TestPiecesReadAsRowsDo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rows := strings.SplitAfter(written(t, chain(monday.At(10, 0), 1000), chain(madeUpTime, 1000)), "\n")
	late := rows[1001]
	for name, surprise := range map[string]string{
		"none":          "",
		"a bad row":     strings.Replace(late, "SPXW", "?", 1),
		"a bad volume":  strings.Replace(late, ",0,0,", ",many,0,", 1),
		"a quoted cell": strings.Replace(late, "SPXW", `"SPXW"`, 1),
		"another time":  rows[1],
		"other dates":   "2026-03-09T16:00:00-04:00,SPXW,03/04/2027,C,5000,1,2,0,0,6001.25\n",
		"the header":    "\n" + rows[0],
		"a padded cell": strings.Replace(late, ",0,0,", ", 7 ,,", 1),
		"no strike":     strings.Replace(late, ",5000,", ",,", 1),
		"a word":        strings.Replace(late, ",C,", ",Put,", 1),
		"a short row":   strings.Replace(late, ",0,0,6001.25", "", 1),
		"an extra cell": strings.Replace(late, "\n", ",1\n", 1),
		"a long row":    strings.Repeat("1,", 20_000) + "1\n",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			contents := strings.ReplaceAll(strings.Join(rows[:1100], "")+surprise+strings.Join(rows[1100:], ""), "\n", lineEnd)
			var outcomes [2][]string
			for i, threads := range []int{1, 4} {
				runtime.GOMAXPROCS(threads)
				for snapshot, err := range Panel(Options{}, text(contents)) {
					outcomes[i] = append(outcomes[i], fmt.Sprint(err, snapshot.Notes), written(t, snapshot.Snapshot))
				}
			}
			if !cmp.Equal(outcomes[0], outcomes[1]) {
				t.Errorf("with %s and lines that end in %q, the outcome depends on the threads", name, lineEnd)
			}
		}
	}
}
