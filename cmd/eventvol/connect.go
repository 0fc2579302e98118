package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/store"
)

// serverFlags say which server a command is a client of.
type serverFlags struct {
	Server    string        `group:"Server" placeholder:"ADDR" env:"EVENTVOL_SERVER" help:"A running server's gRPC address. Without one, the work is done in this process."`
	Token     string        `group:"Server" placeholder:"TOKEN" env:"EVENTVOL_TOKEN" help:"A bearer token. Prefer the variable, which other users cannot see."`
	CA        string        `group:"Server" placeholder:"FILE" env:"EVENTVOL_CA" help:"The authority that signed the server's certificate."`
	Cert      string        `group:"Server" placeholder:"FILE" env:"EVENTVOL_CERT" help:"Your certificate, for mutual TLS."`
	Key       string        `group:"Server" placeholder:"FILE" env:"EVENTVOL_KEY" help:"Its key."`
	TLS       bool          `group:"Server" xor:"transport" help:"Use TLS on loopback too. Other hosts always get it."`
	Plaintext bool          `group:"Server" xor:"transport" env:"EVENTVOL_PLAINTEXT" help:"Reach another host without TLS."`
	DataDir   string        `group:"Server" placeholder:"DIR" xor:"store" help:"With no server, use the record in this folder. Without one, nothing is kept."`
	Database  string        `group:"Server" placeholder:"URL" xor:"store" help:"With no server, use the record in this PostgreSQL database."`
	Timeout   time.Duration `group:"Server" placeholder:"30s" help:"Give up after this long."`
}

func (f *serverFlags) hasRecord() bool { return f.Server != "" || f.DataDir != "" || f.Database != "" }

const recordCure = "give --server ADDR for a running server, or --data-dir DIR"

// needRecord refuses work whose result would be lost with this process, or that needs an earlier one's.
func (f *serverFlags) needRecord(what string) error {
	if f.hasRecord() {
		return nil
	}
	return errors.New(what + " needs a record that outlives this command; " + recordCure)
}

// needFolder keeps a command that only reads from creating an empty record at a mistyped path.
func (f *serverFlags) needFolder() error {
	if _, err := os.Stat(f.DataDir); f.DataDir != "" && err != nil {
		return fmt.Errorf("--data-dir: there is no record in %s", f.DataDir)
	}
	return nil
}

// call runs do with a client, and closes what it opened.
func (f *serverFlags) call(ctx context.Context, do func(context.Context, *client.Client) error) error {
	if f.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.Timeout)
		defer cancel()
	}
	// With a second part for each core, none is idle while the queue hands out the next.
	config := server.Config{Store: store.Config{Dir: f.DataDir, URL: f.Database}, JobWorkers: 2 * runtime.GOMAXPROCS(0)}
	if f.Server == "" {
		local, err := server.New(ctx, config)
		if err != nil {
			return err
		}
		return cmp.Or(do(ctx, local.Client()), local.Close())
	}
	if config.Store != (store.Config{}) {
		return errors.New("a running server keeps its own record; leave out either --server (or EVENTVOL_SERVER) or --data-dir and --database")
	}
	remote, err := f.dial()
	if err != nil {
		return err
	}
	defer remote.Close()
	return do(ctx, remote)
}

func (f *serverFlags) dial() (*client.Client, error) {
	options := []client.Option{client.WithToken(f.Token)}
	if f.TLS || f.CA != "" || f.Cert != "" || f.Key != "" {
		config, err := client.LoadTLS(f.CA, f.Cert, f.Key)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithTLS(config))
	}
	if f.Plaintext {
		options = append(options, client.WithPlaintext())
	}
	return client.Dial(f.Server, options...)
}

// ask makes one call, given as a method of the client such as (*client.Client).GetJob.
func ask[Request, Reply any](ctx context.Context, f *serverFlags,
	method func(*client.Client, context.Context, Request, ...grpc.CallOption) (Reply, error), request Request,
) (reply Reply, err error) {
	err = f.call(ctx, func(ctx context.Context, api *client.Client) (err error) {
		reply, err = method(api, ctx, request)
		return err
	})
	return reply, err
}

// listFlags are those of every command that lists a record.
type listFlags struct {
	Limit int `default:"50" placeholder:"50" help:"List at most this many; 0 lists all."`
	jsonFlag
	serverFlags
}

func (f *listFlags) AfterApply() error { return f.needFolder() }

// pagedReply is one page of a list.
type pagedReply interface {
	proto.Message
	GetNextPageToken() string
}

// listPages joins a list's pages, up to the limit, into one reply. fetch returns a page and its length.
func listPages[Reply pagedReply](ctx context.Context, c *console, f *listFlags,
	fetch func(ctx context.Context, api *client.Client, size int32, token string) (Reply, int, error),
) (all Reply, err error) {
	const largestPage = 200
	err = f.call(ctx, func(ctx context.Context, api *client.Client) error {
		for listed, token := 0, ""; ; {
			size := largestPage
			if f.Limit > 0 {
				size = min(size, f.Limit-listed)
			}
			reply, length, err := fetch(ctx, api, int32(size), token)
			if err != nil {
				return err
			}
			if token == "" {
				all = reply
			} else {
				message := all.ProtoReflect()
				message.Clear(message.Descriptor().Fields().ByName("next_page_token"))
				proto.Merge(all, reply)
			}
			if listed, token = listed+length, reply.GetNextPageToken(); token == "" {
				return nil
			}
			if f.Limit > 0 && listed >= f.Limit {
				c.note("there are more than these %d; --limit 0 lists all", listed)
				return nil
			}
		}
	})
	return all, err
}

// noteEmpty says why a list of stored things is empty.
func (f *listFlags) noteEmpty(c *console, things string) {
	c.note("there are no %s%s", things, when(!f.hasRecord(), ", since this process keeps none; "+recordCure))
}
