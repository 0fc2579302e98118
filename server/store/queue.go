package store

import (
	"context"
	"database/sql"
	"log/slog"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// Queue readies the tables in which River queues parts, and returns its driver.
// It is apart from Open so that a command that runs no job does not pay for it.
func (s *Store) Queue(ctx context.Context) (riverdriver.Driver[*sql.Tx], error) {
	migrator, err := rivermigrate.New(s.queue, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return s.queue, explain(ctx, s.alone(ctx, func(ctx context.Context) error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	}))
}

// Delivery is a part in a worker's hands. While the worker lives, its Beats grow.
type Delivery struct {
	ID      int64
	Attempt int
	Beats   int64
	Losses  int // as in PartState
}

// Deliveries returns all that the queue believes to be in a worker's hands.
func (s *Store) Deliveries(ctx context.Context) ([]Delivery, error) {
	return all(ctx, s.reader, func(d *Delivery) []any { return []any{&d.ID, &d.Attempt, &d.Beats, &d.Losses} }, `
		SELECT r.id, r.attempt, COALESCE(p.beats, 0), COALESCE(p.losses, 0)
		FROM river_job r LEFT JOIN job_part p ON p.delivery_id = r.id AND NOT p.done
		WHERE r.state = 'running'`)
}

// Reclaim takes a delivery from a worker that is lost, and queues it again if its part is still to be
// done. It is here because River's own rescue goes by a job's age, and knows nothing of heartbeats.
func (s *Store) Reclaim(ctx context.Context, lost Delivery) (queued bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		taken, err := exec(ctx, tx, `UPDATE river_job SET state = 'available' WHERE id = $1 AND attempt = $2 AND state = 'running'`, lost.ID, lost.Attempt)
		if err != nil || taken == 0 {
			return err
		}
		open, err := exec(ctx, tx, `UPDATE job_part SET losses = losses + 1 WHERE delivery_id = $1 AND NOT done`, lost.ID)
		if queued = open > 0; err != nil || queued {
			return err
		}
		_, err = exec(ctx, tx, `DELETE FROM river_job WHERE id = $1`, lost.ID) // the worker finished it, and was lost before it told River
		return err
	})
	return queued && err == nil, err
}
