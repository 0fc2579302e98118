package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"

	"github.com/eventvol/eventvol/internal/fault"
)

// Request identifies a call, so that its retries take effect once. The zero value identifies none.
type Request struct {
	ID   string
	Hash []byte // of the call's contents, which a retry must repeat
}

// ErrDuplicate says that a request has already taken effect.
var ErrDuplicate = fault.New(fault.Conflict, "DUPLICATE_REQUEST", "this request has already been carried out")

var errNewRequest = fault.New(fault.NotFound, "NEW_REQUEST", "no call has used this request id")

// IsNewRequest reports whether an error says that a request has no id, or one that no call has used.
func IsNewRequest(err error) bool { return errors.Is(err, errNewRequest) }

// Request ids are unique within a scope.
const (
	calibrationScope = "calibration"
	calendarScope    = "calendar"
	jobScope         = "job"
)

// claim records that the request makes a resource, or returns ErrDuplicate and the resource that it made before.
func (r Request) claim(ctx context.Context, tx *sql.Tx, scope, resourceID string) (earlierID string, err error) {
	if r.ID == "" {
		return "", nil
	}
	added, err := exec(ctx, tx, `INSERT INTO request (scope, id, hash, resource_id) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		scope, r.ID, hex.EncodeToString(r.Hash), resourceID)
	if err != nil || added > 0 {
		return "", err
	}
	if earlierID, err = r.resource(ctx, tx, scope); err != nil {
		return "", err
	}
	return earlierID, ErrDuplicate
}

// resource returns the id of what the request made.
func (r Request) resource(ctx context.Context, db session, scope string) (string, error) {
	type row struct{ hash, resourceID string }
	found, err := one(ctx, db, errNewRequest, func(r *row) []any { return []any{&r.hash, &r.resourceID} },
		`SELECT hash, resource_id FROM request WHERE scope = $1 AND id = $2`, scope, r.ID)
	if err == nil && found.hash != hex.EncodeToString(r.Hash) {
		return "", fault.New(fault.Conflict, "REQUEST_ID_REUSED", "%q was already used for a different request", r.ID).
			In("request_id").Fix("give each new request a new id, and repeat one only to retry")
	}
	return found.resourceID, err
}
