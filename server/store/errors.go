package store

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"github.com/eventvol/eventvol/internal/fault"
)

// PostgreSQL's error codes, or their classes.
const (
	postgresDiskFull = "53100"
	postgresBadData  = "22"
	postgresTooLarge = "54"
)

// explain turns the database's error into one that says what to do.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if deadline, ok := ctx.Deadline(); ok && time.Now().After(deadline) {
		return context.DeadlineExceeded // a socket can notice before the context does
	}
	var (
		sqliteCode   int
		postgresCode string
	)
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		sqliteCode = e.Code() & 0xff // without the extended part
	}
	postgresError, ok := errors.AsType[*pgconn.PgError](err)
	if ok {
		postgresCode = postgresError.Code
	}
	switch {
	case sqliteCode == sqlitecode.SQLITE_FULL || postgresCode == postgresDiskFull:
		return fault.New(fault.Unavailable, "STORE_FULL", "the store's disk is full, and nothing was written").
			Fix("free some space and try again; the service needs no restart")
	case sqliteCode == sqlitecode.SQLITE_IOERR:
		return fault.New(fault.Unavailable, "STORE_UNAVAILABLE", "the store's disk failed: %v", err).
			Fix("check its free space, quota and health, and try again; the service needs no restart")
	case sqliteCode == sqlitecode.SQLITE_CORRUPT || sqliteCode == sqlitecode.SQLITE_NOTADB:
		return damaged(err)
	case strings.HasPrefix(postgresCode, postgresBadData) || strings.HasPrefix(postgresCode, postgresTooLarge):
		return fault.New(fault.Invalid, "UNSTORABLE_VALUE", "the store cannot hold a value of the request: %v", err).
			Fix("use short names without control characters")
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the database did not answer in time")
	case postgresError != nil:
		err = postgresError
	case isNetworkError(err):
		err = errors.New("the database cannot be reached") // callers need not learn its address
	}
	return fault.New(fault.Unavailable, "STORE_UNAVAILABLE", "the store is unavailable: %v", err).
		Fix("check the database and try again")
}

func isNetworkError(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, talking := errors.AsType[net.Error](err)
	return connecting || talking
}

func damaged(cause error) error {
	return fault.New(fault.Precondition, "STORE_DAMAGED", "the store is damaged: %v", cause).Fix("restore it from a backup")
}

// Transient reports whether an error is the store being away or full, which passes.
func Transient(err error) bool {
	e, ok := errors.AsType[*fault.Error](err)
	return ok && e.Kind == fault.Unavailable
}
