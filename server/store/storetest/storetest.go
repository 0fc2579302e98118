// Package storetest gives tests empty stores on each database that is to hand.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/eventvol/eventvol/server/store"
)

// Each runs a test with the place of an empty store, once on SQLite and once on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, config store.Config)) {
	t.Run("sqlite", func(t *testing.T) { test(t, store.Config{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, store.Config{URL: Database(t)}) })
}

// Database makes a database for one test, on the server that EVENTVOL_TEST_DATABASE names, and returns its URL.
func Database(t testing.TB) string {
	t.Helper()
	server := os.Getenv("EVENTVOL_TEST_DATABASE")
	if server == "" {
		t.Skip("set EVENTVOL_TEST_DATABASE to the URL of a PostgreSQL server")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "eventvol_test_" + strings.ToLower(rand.Text())
	Execute(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Execute runs a statement on a PostgreSQL database.
func Execute(t testing.TB, database, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}

// Open opens a store until the test ends.
func Open(t testing.TB, config store.Config) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}
