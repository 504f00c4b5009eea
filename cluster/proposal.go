package cluster

import (
	"context"

	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
)

// A proposal is a plan, with the problem and the solve that it came from.
type proposal struct {
	*solver.Result
	problem *problem
	record  replay.Record
}

func (p *problem) propose(search func() (*solver.Result, error)) (_ *proposal, err error) {
	made := &proposal{problem: p}
	p.options.Record = &made.record
	if made.Result, err = search(); err != nil {
		return nil, err
	}
	return made, nil
}

// proposeDraft schedules a draft even as the time is up, since it is the best so far.
func (p *problem) proposeDraft(ctx context.Context, at *placement.Placement, moves []placement.Move, why func(placement.Move) string) (*proposal, error) {
	ctx, release := grace.After(ctx)
	defer release()
	return p.propose(func() (*solver.Result, error) { return p.schedule(ctx, at, moves, why) })
}

// proposeNothing returns the plan that starts nothing, however late it is. That plan keeps
// each loss survived that is, so it needs no analysis.
func (p *problem) proposeNothing(ctx context.Context) (*proposal, error) {
	p = p.fork()
	p.dropConstraints(isAboutFailover)
	p.holdPower()
	return p.propose(func() (*solver.Result, error) { return p.schedule(context.WithoutCancel(ctx), nil, nil, nil) })
}
