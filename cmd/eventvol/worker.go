package main

import (
	"context"
	"time"

	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/store"
)

type workerCommand struct {
	Database string `required:"" placeholder:"URL" env:"EVENTVOL_DATABASE" help:"The servers' PostgreSQL database."`
	HTTPAddr string `name:"http-addr" placeholder:"ADDR" env:"EVENTVOL_HTTP_ADDR" help:"Where /metrics and the health probes listen. The default is nowhere."`

	workFlags     `group:"Work"`
	securityFlags `group:"Security"`
	logFlags      `group:"Logs"`
}

// workFlags say how a server or a worker runs jobs.
type workFlags struct {
	JobWorkers int           `placeholder:"N" env:"EVENTVOL_JOB_WORKERS" help:"Parts of jobs at work at once. The default is half the cores in a server, and all in a worker."`
	JobLease   time.Duration `placeholder:"5s" env:"EVENTVOL_JOB_LEASE" help:"How long a worker may be silent before its parts go to another."`
}

func (cmd *workerCommand) Run(ctx context.Context, c *console) error {
	security, err := cmd.authConfig()
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	return server.Work(ctx, server.Config{
		Store: store.Config{URL: cmd.Database}, JobWorkers: cmd.JobWorkers, JobLease: cmd.JobLease,
		HTTPAddr: cmd.HTTPAddr, AllowedHosts: cmd.AllowedHost, Auth: security, Log: cmd.logger(c),
	})
}
