package client_test

import (
	"context"
	"net"
	"testing"

	"google.golang.org/grpc"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/servertest"
)

func TestOnlyLoopbackIsReachedInPlaintextUnasked(t *testing.T) {
	plain := servertest.Start(t, server.Config{NoJobs: true})
	// Every name leads to the test's own server.
	reroute := client.WithDialOptions(grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", plain.GRPCAddr)
	}))
	for _, test := range []struct {
		address  string
		options  []client.Option
		answered bool
	}{
		{plain.GRPCAddr, nil, true},
		{"passthrough:///desk.example:50051", nil, false},
		{"passthrough:///desk.example:50051", []client.Option{client.WithPlaintext()}, true},
	} {
		c, err := client.Dial(test.address, append(test.options, reroute)...)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.ListModels(t.Context(), nil); (err == nil) != test.answered {
			t.Errorf("%s with %d options: %v", test.address, len(test.options), err)
		}
		c.Close()
	}
}
