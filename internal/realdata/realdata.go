// Package realdata finds the vendor quotes that tests and benchmarks run on.
// They cannot be passed on, so they live outside the repository.
package realdata

import (
	"os"
	"testing"
)

// Variable is the environment variable that names the folder.
const Variable = "EVENTVOL_TESTDATA"

// Dir returns the folder, or skips the test if none is named.
func Dir(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv(Variable)
	if dir == "" {
		tb.Skipf("needs real quotes: set %s to their folder", Variable)
	}
	return dir
}
