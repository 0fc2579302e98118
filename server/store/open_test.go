package store_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/eventvol/eventvol/server/store"
	"github.com/eventvol/eventvol/server/store/storetest"
)

// execute changes a store behind its back.
func execute(t *testing.T, config store.Config, statement string) {
	t.Helper()
	if config.URL != "" {
		storetest.Execute(t, config.URL, statement)
		return
	}
	db := must(sql.Open("sqlite", filepath.Join(config.Dir, store.FileName)))
	defer db.Close()
	must(db.Exec(statement))
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, config store.Config) {
		s := must(store.Open(t.Context(), config))
		saved := save(t, s, calibrationOf("SPX"), 0, true)
		check(t, s.Close())
		execute(t, config, `INSERT INTO eventvol_schema (version_id, is_applied) VALUES (9999, TRUE)`)
		contents := func() []byte {
			data, _ := os.ReadFile(filepath.Join(config.Dir, store.FileName)) // none on PostgreSQL
			return data
		}
		before := contents()

		wantReason(t, errorOf(store.Open(t.Context(), config)), "STORE_TOO_NEW")
		if !bytes.Equal(contents(), before) {
			t.Error("the file changed")
		}
		execute(t, config, `DELETE FROM eventvol_schema WHERE version_id = 9999`)
		wantEqual(t, must(storetest.Open(t, config).Calibration(t.Context(), saved.ID)), saved)
	})
}

func TestProcessesMayStartTogetherOnAnEmptyStore(t *testing.T) {
	storetest.Each(t, func(t *testing.T, config store.Config) {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { check(t, errorOf(storetest.Open(t, config).Queue(t.Context()))) })
		}
		group.Wait()
	})
}

func TestDamageIsReportedAndNeverServed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		saved := save(t, s, calibrationOf("SPX"), 0, true)
		execute(t, config, `UPDATE calibration SET packed_detail = SUBSTR(packed_detail, 1, 100)`)
		execute(t, config, `UPDATE snapshot SET packed_quotes = (SELECT packed_result FROM calibration)`)
		wantReason(t, errorOf(s.Calibration(t.Context(), saved.ID)), "STORE_DAMAGED")
		wantReason(t, errorOf(s.Snapshot(t.Context(), saved.SnapshotID)), "STORE_DAMAGED")
	})
}

func TestBadPlacesAreRefusedWithoutTheirSecrets(t *testing.T) {
	junk := t.TempDir()
	check(t, os.WriteFile(filepath.Join(junk, store.FileName), bytes.Repeat([]byte("not a store"), 100), 0o600))
	for reason, config := range map[string]store.Config{
		"BAD_DATABASE_URL":  {URL: "postgres://desk:hunter2%zz@/marks"},
		"STORE_UNAVAILABLE": {URL: "postgres://desk:hunter2@/marks?host=" + t.TempDir()},
		"BAD_DATA_DIR":      {Dir: filepath.Join(junk, store.FileName)},
		"STORE_DAMAGED":     {Dir: junk},
	} {
		_, err := store.Open(t.Context(), config)
		if wantReason(t, err, reason); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q shows the password", err)
		}
	}
}

func TestADatabaseURLIsNotTakenForAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := store.Open(t.Context(), store.Config{Dir: "postgres://desk:hunter2@/marks"})
	if wantReason(t, err, "BAD_DATA_DIR"); strings.Contains(err.Error(), "hunter2") || len(must(os.ReadDir("."))) > 0 {
		t.Errorf("%q shows the password, or a folder was made", err)
	}
}

func TestANewStoreIsPrivateWhateverItsPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := filepath.Join(t.TempDir(), "a b?c#d%20")
	save(t, storetest.Open(t, store.Config{Dir: dir}), calibrationOf("SPX"), 0, true)
	for _, entry := range must(os.ReadDir(dir)) {
		if info := must(entry.Info()); info.Mode().Perm() != 0o600 || info.Name() == store.FileName && info.Size() == 0 {
			t.Errorf("%s has mode %s and %d bytes", info.Name(), info.Mode(), info.Size())
		}
	}
}

func TestABackupOfABusyStoreIsWhole(t *testing.T) {
	dir, copyDir := t.TempDir(), filepath.Join(t.TempDir(), "monday")
	s := storetest.Open(t, store.Config{Dir: dir})
	first := save(t, s, calibrationOf("SPX"), 0, true)
	var group sync.WaitGroup
	group.Go(func() {
		for minute := range 50 {
			save(t, s, calibrationOf("SPX"), minute+1, true)
		}
	})
	check(t, store.Backup(t.Context(), dir, copyDir))
	group.Wait()
	wantEqual(t, len(must(os.ReadDir(copyDir))), 1)
	wantReason(t, store.Backup(t.Context(), dir, copyDir), "STORE_EXISTS")
	wantReason(t, store.Backup(t.Context(), t.TempDir(), t.TempDir()), "NO_STORE")

	restored := storetest.Open(t, store.Config{Dir: copyDir})
	wantEqual(t, must(restored.Calibration(t.Context(), first.ID)), first)
	calibrations := must(restored.Calibrations(t.Context(), store.CalibrationFilter{}, wholeList))
	wantEqual(t, must(restored.PublishedIDs(t.Context()))["SPX"], calibrations[0].ID)
	for _, c := range calibrations {
		check(t, errorOf(restored.Snapshot(t.Context(), c.SnapshotID)))
	}
}
