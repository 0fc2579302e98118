package store_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/server/store"
)

var stages = []string{"spread", "gather"}

func noQueue(_ context.Context, _ *sql.Tx, parts []store.Part) ([]int64, error) {
	return make([]int64, len(parts)), nil
}

func createJob(t *testing.T, s *store.Store, request store.Request, snapshotIDs ...string) string {
	t.Helper()
	job, err := s.CreateJob(t.Context(), store.NewJob{Request: request, Kind: "study", Spec: []byte(`{}`), Stages: stages, SnapshotIDs: snapshotIDs}, noQueue)
	check(t, err)
	return job.ID
}

func TestAPartFinishedManyTimesCountsOnce(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		ctx, id := t.Context(), createJob(t, s, store.Request{})
		planning := store.Part{JobID: id, Index: store.Planning}
		check(t, s.FanOut(ctx, planning, 4, stages, noQueue))
		wantReason(t, s.FanOut(ctx, planning, 4, stages, noQueue), "PART_OVER")

		var group sync.WaitGroup
		for i := range 12 {
			group.Go(func() {
				err := s.FinishPart(ctx, store.Part{JobID: id, Index: i % 3}, fmt.Append(nil, i%3), stages, noQueue)
				if err != nil && !errors.Is(err, store.ErrPartOver) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		job := must(s.Job(ctx, id))
		wantEqual(t, []int{job.Stage, job.PartsDone, job.PartCount}, []int{0, 3, 4})

		check(t, s.FinishPart(ctx, store.Part{JobID: id, Index: 3}, []byte("3"), stages, noQueue))
		wantEqual(t, must(s.StageOutputs(ctx, id, 0)), []json.RawMessage{[]byte("0"), []byte("1"), []byte("2"), []byte("3")})
		check(t, s.FanOut(ctx, store.Part{JobID: id, Stage: 1, Index: store.Planning}, 1, stages, noQueue))
		check(t, s.FinishPart(ctx, store.Part{JobID: id, Stage: 1}, []byte("6"), stages, noQueue))
		wantEqual(t, string(must(s.JobResult(ctx, id))), "6")

		ended := must(s.Job(ctx, id))
		check(t, s.CancelJob(ctx, id))
		wantEqual(t, ended.State, store.JobSucceeded)
		wantEqual(t, must(s.Job(ctx, id)), ended)
	})
}

func TestAnEndedJobTakesNoMoreWork(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		failed, cancelled, queued := createJob(t, s, store.Request{}), createJob(t, s, store.Request{}), createJob(t, s, store.Request{})
		failure := fault.New(fault.Precondition, "NO_EVENTS", "no events").Fix("add some")
		check(t, s.FailJob(ctx, failed, failure))
		check(t, s.CancelJob(ctx, cancelled))
		wantEqual(t, must(s.Job(ctx, failed)).Failure, failure)
		for _, id := range []string{failed, cancelled} {
			part := store.Part{JobID: id, Index: store.Planning}
			wantReason(t, errorOf(s.PartState(ctx, part)), "PART_OVER")
			wantReason(t, s.Beat(ctx, part, 0), "PART_OVER")
			wantReason(t, s.SaveCheckpoint(ctx, part, []byte{1}), "PART_OVER")
			wantEqual(t, must(s.JobResult(ctx, id)), nil)
		}
		wantEqual(t, must(s.UnfinishedJobs(ctx)), 1)
		wantEqual(t, must(s.Jobs(ctx, store.JobQueued, wholeList))[0].ID, queued)
		wantEqual(t, must(s.Jobs(ctx, "", store.Page{Size: 1, After: queued}))[0].ID, cancelled)
	})
}

func TestARetriedJobIsTheSameJob(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		request := store.Request{ID: "again", Hash: []byte{1}}
		id := createJob(t, s, request)
		wantEqual(t, createJob(t, s, request), id)
		wantEqual(t, must(s.JobByRequest(t.Context(), request)).ID, id)
		wantEqual(t, len(must(s.Jobs(t.Context(), "", wholeList))), 1)
	})
}
