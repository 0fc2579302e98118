package jobs

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/internal/staged"
	"github.com/eventvol/eventvol/server/store"
)

// plan is one stage of a job, divided.
type plan struct {
	staged.Parts
	kind   string
	stages []string // the names of all the job's stages
}

// plans keeps each job's latest plan, so that a process reads the earlier
// stages' outputs once for a stage, and not once for each of its parts.
type plans struct{ byJob sync.Map }

type planSlot struct {
	mutex sync.Mutex
	stage int
	plan  *plan
}

func (e *Engine) planOf(ctx context.Context, part store.Part) (*plan, error) {
	value, _ := e.plans.byJob.LoadOrStore(part.JobID, &planSlot{})
	slot := value.(*planSlot)
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	if slot.plan != nil && slot.stage == part.Stage {
		return slot.plan, nil
	}
	made, err := e.makePlan(ctx, part)
	slot.stage, slot.plan = part.Stage, made
	return made, err
}

// forgetEnded drops the plans of jobs that have ended, wherever that happened. One dropped in doubt is made again.
func (p *plans) forgetEnded(ctx context.Context, s *store.Store) {
	for id := range p.byJob.Range {
		if job, err := s.Job(ctx, id.(string)); err != nil || job.State.Final() {
			p.byJob.Delete(id)
		}
	}
}

func (e *Engine) makePlan(ctx context.Context, part store.Part) (*plan, error) {
	job, err := e.Store.Job(ctx, part.JobID)
	if err != nil {
		return nil, err
	}
	if job.State.Final() || job.Stage != part.Stage {
		return nil, store.ErrPartOver
	}
	pinned, err := e.Store.PinJobVersion(ctx, job.ID, e.Version)
	if err != nil {
		return nil, err
	}
	if pinned != e.Version {
		return nil, errOtherBuild
	}
	spec, err := e.Store.JobSpec(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	stages, err := e.stagesOf(job.Kind, job.ID, spec)
	if err != nil {
		return nil, err
	}
	if len(stages) != job.StageCount {
		return nil, errOtherBuild
	}
	earlier := staged.Outputs{}
	for i, stage := range stages[:job.Stage] {
		if earlier[stage.Name], err = e.Store.StageOutputs(ctx, job.ID, i); err != nil {
			return nil, err
		}
	}
	parts, err := stages[job.Stage].Plan(ctx, earlier)
	if err != nil {
		return nil, err
	}
	return &plan{parts, job.Kind, namesOf(stages)}, nil
}

var errOtherBuild = fault.New(fault.Precondition, "JOB_FROM_OTHER_BUILD", "another version of eventvol began the job, and two cannot share a result").
	Fix("run one version on every server and worker, and start the job again")

func (e *Engine) stagesOf(kind, jobID string, spec json.RawMessage) ([]staged.Stage, error) {
	stages, known := e.Kinds[kind]
	if !known {
		return nil, errOtherBuild
	}
	return stages(jobID, spec)
}

func namesOf(stages []staged.Stage) []string {
	names := make([]string, len(stages))
	for i, stage := range stages {
		names[i] = stage.Name
	}
	return names
}
