package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/eventvol/eventvol/internal/fault"
)

// Backup copies the SQLite store in one folder, as it is at one instant, to another. The
// store may be in use. The copy is itself a store, so serving from it restores it.
func Backup(ctx context.Context, fromDir, toDir string) error {
	from, err := filepath.Abs(filepath.Join(fromDir, FileName))
	if err == nil {
		_, err = os.Stat(from)
	}
	if err != nil {
		return fault.New(fault.NotFound, "NO_STORE", "there is no store in %s: %v", fromDir, err).
			Fix("name the server's folder with --data-dir; for PostgreSQL, use pg_dump")
	}
	to := filepath.Join(toDir, FileName)
	// A log left by another store would be applied to the copy.
	for _, path := range []string{to, to + "-wal"} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return fault.New(fault.Conflict, "STORE_EXISTS", "%s is in the way", path).Fix("back up into a new folder")
		}
	}
	if err := copyStore(ctx, from, to); err != nil {
		return fault.New(fault.Precondition, "BACKUP_FAILED", "cannot copy the store to %s: %v", toDir, err).
			Fix("check that the folder can be written to and has room")
	}
	return nil
}

// copyStore names the copy only when it is whole and on disk, so that half of one is never taken for a backup.
func copyStore(ctx context.Context, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	path, err := filepath.Abs(partial.Name())
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", fileSource(from))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `VACUUM INTO $1`, path)
	if err := errors.Join(err, db.Close(), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(path, to)
}
