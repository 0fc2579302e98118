package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

type jobsCommand struct {
	List   listJobs  `cmd:"" default:"withargs" help:"List jobs, newest first."`
	Get    getJob    `cmd:"" aliases:"show" help:"Show where a job stands."`
	Watch  watchJob  `cmd:"" aliases:"result" help:"Follow a job to its end, and print its result."`
	Cancel cancelJob `cmd:"" help:"Stop a job."`
}

type listJobs struct {
	State string `placeholder:"STATE" enum:",queued,running,succeeded,failed,cancelled" default:"" help:"Only those that are queued, running, succeeded, failed or cancelled."`
	listFlags
}

func (cmd *listJobs) Run(ctx context.Context, c *console) error {
	state := pb.JobState(pb.JobState_value["JOB_STATE_"+strings.ToUpper(cmd.State)])
	list, err := listPages(ctx, c, &cmd.listFlags, func(ctx context.Context, api *client.Client, size int32, token string) (*pb.ListJobsResponse, int, error) {
		reply, err := api.ListJobs(ctx, &pb.ListJobsRequest{State: state, PageSize: size, PageToken: token})
		return reply, len(reply.GetJobs()), err
	})
	if err != nil {
		return err
	}
	if len(list.Jobs) == 0 {
		cmd.noteEmpty(c, "jobs to list")
	}
	return cmd.print(c, list, func(p *page) { drawJobs(p, list.Jobs...) })
}

func drawJobs(p *page, jobs ...*pb.Job) {
	var rows [][]string
	for _, job := range jobs {
		detail := job.TrainedModelId + job.CalibrationId
		if job.Failure != nil {
			detail = describe(job.Failure)
		} else if job.State == pb.JobState_JOB_STATE_RUNNING {
			detail = stageOf(job) + ", " + percent(job.GetProgress().GetStageFraction(), 0)
		}
		rows = append(rows, []string{job.Id, job.Kind, job.Title, clock(job.CreateTime), words(job.State.String(), "JOB_STATE_"), detail})
	}
	p.section("Jobs", "id|kind|title|started|state|", rows)
}

func stageOf(job *pb.Job) string {
	p := job.GetProgress()
	if job.State == pb.JobState_JOB_STATE_QUEUED {
		return "waiting for a worker"
	}
	return fmt.Sprintf("[%d/%d] %s", p.GetStage(), p.GetStageCount(), p.GetStageName())
}

type getJob struct {
	jsonFlag
	storedFlags
}

func (cmd *getJob) Run(ctx context.Context, c *console) error {
	job, err := ask(ctx, &cmd.serverFlags, (*client.Client).GetJob, &pb.GetJobRequest{Id: cmd.ID})
	if err != nil {
		return err
	}
	return cmd.print(c, job, func(p *page) { drawJobs(p, job) })
}

type cancelJob struct {
	jsonFlag
	storedFlags
}

func (cmd *cancelJob) Run(ctx context.Context, c *console) error {
	job, err := ask(ctx, &cmd.serverFlags, (*client.Client).CancelJob, &pb.CancelJobRequest{Id: cmd.ID})
	if err != nil {
		return err
	}
	return cmd.print(c, job, func(p *page) { drawJobs(p, job) })
}

type watchJob struct {
	resultFlags
	storedFlags
}

func (cmd *watchJob) AfterApply() error {
	return cmp.Or(cmd.resultFlags.AfterApply(), cmd.storedFlags.AfterApply())
}

func (cmd *watchJob) Run(ctx context.Context, c *console) error {
	return cmd.call(ctx, func(ctx context.Context, api *client.Client) error {
		job, err := api.GetJob(ctx, &pb.GetJobRequest{Id: cmd.ID})
		if err != nil {
			return err
		}
		return cmd.finish(ctx, c, api, job)
	})
}
