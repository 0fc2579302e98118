package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
)

// JobState says where a job stands.
type JobState string

// The states of a job. The last three are final.
const (
	JobQueued    JobState = "queued"
	JobRunning   JobState = "running"
	JobSucceeded JobState = "succeeded"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Final reports whether a job in this state will never change again.
func (s JobState) Final() bool { return s != JobQueued && s != JobRunning }

// unfinished selects the jobs whose state is not final.
const unfinished = `state IN ('queued', 'running')`

// Job is long work and how far it has come.
type Job struct {
	ID, Kind, Title string
	State           JobState
	Revision        int64 // grows with every change
	Failure         *fault.Error

	Stage, StageCount    int // Stage counts from 0
	StageName            string
	PartsDone, PartCount int     // of the stage; both 0 until it is planned
	PartsUnderWay        float64 // the sum of the finished fractions of its other parts

	CreateTime, UpdateTime time.Time
}

const selectJobs = `
	SELECT id, kind, title, state, revision, failure, stage, stage_count, stage_name, parts_done, part_count,
		(SELECT COALESCE(SUM(progress), 0) FROM job_part p WHERE p.job_id = job.id AND p.stage = job.stage AND NOT p.done),
		create_time, update_time
	FROM job`

func (j *Job) columns() []any {
	return []any{
		&j.ID, &j.Kind, &j.Title, &j.State, &j.Revision, fromJSON(&j.Failure), &j.Stage, &j.StageCount, &j.StageName,
		&j.PartsDone, &j.PartCount, &j.PartsUnderWay, instant(&j.CreateTime), instant(&j.UpdateTime),
	}
}

// NewJob describes a job to create.
type NewJob struct {
	Request     Request
	Kind, Title string
	Spec        json.RawMessage
	SnapshotIDs []string // those that it reads, which are kept as long as it is
	Stages      []string // their names
}

// CreateJob stores a job and queues the planning of its first stage. A retry returns the first one's job.
func (s *Store) CreateJob(ctx context.Context, job NewJob, enqueue Enqueue) (Job, error) {
	id, spec := newID(), pack(job.Spec)
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if earlierID, err := job.Request.claim(ctx, tx, jobScope, id); err != nil {
			id = earlierID
			return err
		}
		if _, err := exec(ctx, tx, `
			INSERT INTO job (id, kind, title, state, revision, stage, stage_count, stage_name, parts_done, part_count, create_time, update_time)
			VALUES ($1, $2, $3, $4, 1, 0, $5, $6, 0, 0, $7, $7)`,
			id, job.Kind, job.Title, JobQueued, len(job.Stages), job.Stages[0], now().UnixMicro()); err != nil {
			return err
		}
		if _, err := exec(ctx, tx, `INSERT INTO job_data (job_id, packed_spec) VALUES ($1, $2)`, id, spec); err != nil {
			return err
		}
		for _, snapshotID := range job.SnapshotIDs {
			if _, err := exec(ctx, tx, `INSERT INTO job_snapshot (job_id, snapshot_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, snapshotID); err != nil {
				return err
			}
		}
		return addParts(ctx, tx, []Part{{id, 0, Planning}}, enqueue)
	})
	if err != nil && !errors.Is(err, ErrDuplicate) {
		return Job{}, err
	}
	return s.Job(ctx, id)
}

// Job returns a job as it stands.
func (s *Store) Job(ctx context.Context, id string) (Job, error) {
	return one(ctx, s.reader, noJob(id), (*Job).columns, selectJobs+` WHERE id = $1`, id)
}

// JobByRequest is to jobs what CalibrationByRequest is to calibrations.
func (s *Store) JobByRequest(ctx context.Context, request Request) (Job, error) {
	id, err := request.resource(ctx, s.reader, jobScope)
	if err != nil {
		return Job{}, err
	}
	return s.Job(ctx, id)
}

func noJob(id string) error {
	return fault.New(fault.NotFound, "JOB_NOT_FOUND", "there is no job %q", id).Fix("ListJobs shows those that are kept")
}

// Jobs lists the jobs in a state, or all if it is "", newest first.
func (s *Store) Jobs(ctx context.Context, state JobState, page Page) ([]Job, error) {
	var where conditions
	where.add(state != "", "state =", state)
	query := selectJobs + where.page(page)
	return all(ctx, s.reader, (*Job).columns, query, where.args...)
}

// UnfinishedJobs counts the jobs that are queued or running.
func (s *Store) UnfinishedJobs(ctx context.Context) (int, error) {
	return one(ctx, s.reader, nil, itself[int], `SELECT COUNT(*) FROM job WHERE `+unfinished)
}

// JobSpec returns what a job was asked to do.
func (s *Store) JobSpec(ctx context.Context, id string) (json.RawMessage, error) {
	return one(ctx, s.reader, noJob(id), packedColumn[json.RawMessage], `SELECT packed_spec FROM job_data WHERE job_id = $1`, id)
}

// JobResult returns the output of a job's last stage, which is nil unless it has succeeded.
func (s *Store) JobResult(ctx context.Context, id string) (json.RawMessage, error) {
	return one(ctx, s.reader, noJob(id), packedColumn[json.RawMessage], `SELECT packed_result FROM job_data WHERE job_id = $1`, id)
}

// PinJobVersion returns the version of the program that first worked on a job, which is the one given if none has.
func (s *Store) PinJobVersion(ctx context.Context, id, version string) (string, error) {
	return one(ctx, s.writer, noJob(id), itself[string], `UPDATE job SET version = COALESCE(version, $2) WHERE id = $1 RETURNING version`, id, version)
}

// CancelJob ends a job, unless it has ended.
func (s *Store) CancelJob(ctx context.Context, id string) error {
	return s.changeJob(ctx, id, func(ctx context.Context, tx *sql.Tx) error { return endJob(ctx, tx, id, JobCancelled) })
}

// FailJob ends a job with a cause, unless it has ended.
func (s *Store) FailJob(ctx context.Context, id string, failure *fault.Error) error {
	text, err := json.Marshal(failure)
	if err != nil {
		return err
	}
	return s.changeJob(ctx, id, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := exec(ctx, tx, `UPDATE job SET failure = $2 WHERE id = $1`, id, string(text)); err != nil {
			return err
		}
		return endJob(ctx, tx, id, JobFailed)
	})
}

// changeJob makes a change to a job if it is unfinished. It locks the job's row first, so
// that the changes to one job happen one after another.
func (s *Store) changeJob(ctx context.Context, id string, change func(ctx context.Context, tx *sql.Tx) error) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		found, err := exec(ctx, tx, `UPDATE job SET state = $2, revision = revision + 1, update_time = $3 WHERE id = $1 AND `+unfinished,
			id, JobRunning, now().UnixMicro())
		if err != nil || found == 0 {
			return err
		}
		return change(ctx, tx)
	})
}

func endJob(ctx context.Context, tx *sql.Tx, id string, state JobState) error {
	if _, err := exec(ctx, tx, `UPDATE job SET state = $2 WHERE id = $1`, id, state); err != nil {
		return err
	}
	_, err := exec(ctx, tx, `DELETE FROM job_part WHERE job_id = $1`, id)
	return err
}
