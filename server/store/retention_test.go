package store_test

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/eventvol/eventvol/server/store"
	"github.com/eventvol/eventvol/server/store/storetest"
)

func TestRetentionDeletesOnlyWhatItCovers(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		feed := func(minute int) *store.Calibration {
			c := calibrationOf("SPX")
			c.Origin = store.OriginLive
			return save(t, s, c, minute, true)
		}
		request := store.Request{ID: "once"}
		call := calibrationOf("SPX")
		call.Request = request
		uploadedID := must(s.PutSnapshot(ctx, snapshotAt(1)))
		fedTwice, superseded, live := feed(1), feed(2), feed(3)
		save(t, s, call, 4, false)
		studiedID := must(s.PutSnapshot(ctx, snapshotAt(5)))
		running, ended := createJob(t, s, store.Request{}, studiedID), createJob(t, s, store.Request{})
		check(t, s.CancelJob(ctx, ended))
		time.Sleep(time.Millisecond)

		wantEqual(t, must(s.Prune(ctx, store.Retention{})), 0)
		wantEqual(t, must(s.Prune(ctx, store.Retention{All: time.Hour})), 0)

		wantEqual(t, must(s.Prune(ctx, store.Retention{Live: time.Nanosecond})), 3)
		wantReason(t, errorOf(s.Calibration(ctx, fedTwice.ID)), "CALIBRATION_NOT_FOUND")
		wantReason(t, errorOf(s.Snapshot(ctx, superseded.SnapshotID)), "SNAPSHOT_NOT_FOUND")
		check(t, errorOf(s.Snapshot(ctx, uploadedID)))
		check(t, errorOf(s.CalibrationByRequest(ctx, request)))

		wantEqual(t, must(s.Prune(ctx, store.Retention{All: time.Nanosecond})), 4)
		wantReason(t, errorOf(s.CalibrationByRequest(ctx, request)), "NEW_REQUEST")
		wantReason(t, errorOf(s.Job(ctx, ended)), "JOB_NOT_FOUND")
		wantEqual(t, must(s.Calibration(ctx, live.ID)), live)
		check(t, errorOf(s.Snapshot(ctx, live.SnapshotID)))
		check(t, errorOf(s.Job(ctx, running)))
		check(t, errorOf(s.Snapshot(ctx, studiedID)))
	})
}

func TestLookingForExpiredRecordsNeedsNoWriteLock(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Open(t, store.Config{Dir: dir})
	save(t, s, calibrationOf("SPX"), 0, false)
	other := must(sql.Open("sqlite", filepath.Join(dir, store.FileName)))
	defer other.Close()
	must(other.Exec(`BEGIN IMMEDIATE`))
	wantEqual(t, must(s.Prune(t.Context(), store.Retention{All: time.Hour})), 0)
}

func TestPruningGoesOnBeyondOneBatch(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		for minute := range 250 {
			must(s.PutSnapshot(t.Context(), snapshotAt(minute)))
		}
		time.Sleep(time.Millisecond)
		wantEqual(t, must(s.Prune(t.Context(), store.Retention{All: time.Nanosecond})), 250)
	})
}
