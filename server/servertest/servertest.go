// Package servertest starts real servers for tests.
package servertest

import (
	"cmp"
	"context"
	"sync"
	"testing"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/server"
)

// InProcess starts a server with no ports, and returns its client. It ends with the test.
func InProcess(t testing.TB, config server.Config) *client.Client {
	t.Helper()
	return open(t, config).Client()
}

// Running is a server that listens on loopback.
type Running struct {
	*server.Server
	GRPCAddr string // host:port
	URL      string // of the HTTP listener, with no trailing slash
	// Stop shuts the server down gracefully and closes it. The end of the test does so too.
	Stop func()
}

// Start starts a server on free ports.
func Start(t testing.TB, config server.Config) *Running {
	t.Helper()
	const freePort = "127.0.0.1:0"
	config.GRPCAddr, config.HTTPAddr = cmp.Or(config.GRPCAddr, freePort), cmp.Or(config.HTTPAddr, freePort)
	s := open(t, config)
	grpcAddr, httpAddr, err := s.Listen()
	check(t, err)
	running := &Running{Server: s, GRPCAddr: grpcAddr.String(), URL: "http://" + httpAddr.String()}
	if config.Auth.CertFile != "" {
		running.URL = "https://" + httpAddr.String()
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	running.Stop = sync.OnceFunc(func() {
		stop()
		if err := cmp.Or(<-served, s.Close()); err != nil {
			t.Errorf("stopping the server: %v", err)
		}
	})
	t.Cleanup(running.Stop)
	return running
}

// Dial connects over the network until the test ends.
func (r *Running) Dial(t testing.TB, options ...client.Option) *client.Client {
	t.Helper()
	c, err := client.Dial(r.GRPCAddr, options...)
	check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func open(t testing.TB, config server.Config) *server.Server {
	t.Helper()
	s, err := server.New(context.WithoutCancel(t.Context()), config)
	check(t, err)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("closing the server: %v", err)
		}
	})
	return s
}
