package cluster

import (
	"context"
	"time"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/solver"
)

// Job is what a plan was asked to do, such as a [DrainJob]. A plan's file holds it.
type Job interface {
	// Name is that of the job's command.
	Name() string
	// promise adds what a plan must still achieve when it is checked later, besides
	// making nothing worse.
	promise(ctx context.Context, p *problem) error
}

// jobs has the decoder of each job.
var jobs = map[string]jobDecoder{
	"drain":       decodeJob[DrainJob],
	"restore":     decodeJob[RestoreJob],
	"repair":      decodeJob[RepairJob],
	"balance":     decodeJob[BalanceJob],
	"consolidate": decodeJob[ConsolidateJob],
	"failover":    decodeJob[FailoverJob],
	"fit":         decodeJob[FitJob],
	"roll":        decodeJob[RollJob],
	"solve":       decodeJob[SolveJob],
}

// Limits bind a plan besides the cluster's rules. A plan's file holds them.
type Limits struct {
	// MaxMoves, unless it is nil, is the most migrations in all.
	MaxMoves *int64 `json:"maxMoves,omitzero"`
	// PerNode, unless it is 0, replaces that of the cluster's Migration.
	PerNode int64 `json:"perNode,omitzero"`
	// MaxEnd, unless it is 0, is the seconds within which every action ends.
	MaxEnd int `json:"maxEnd,omitzero"`
	// StopOvers lets a VM wait on a spare node, to break a cycle of full nodes.
	StopOvers bool `json:"stopOvers,omitzero"`
	// Scripts are the paths of scripts whose constraints count as rules, and
	// Includes those of the directories that they import from.
	Scripts  []string `json:"scripts,omitempty"`
	Includes []string `json:"includes,omitempty"`
}

// Options are what every job takes. The zero value is fine.
type Options struct {
	Limits
	// Now is when the plan starts. Only a deadline at a time of day needs it.
	Now time.Time

	// Seed, Optimize and Budget are as in [replay.Record].
	Seed     uint64
	Optimize bool
	Budget   time.Duration
	// Record, unless it is nil, is set to the solve that decided the outcome.
	Record *replay.Record
	// OnProgress, unless it is nil, is told how far a long job has come, by one goroutine at a time.
	OnProgress func(Headway)

	// Codecs, Calls and Solver bring plugins in. Solver may also trace, and report progress.
	Codecs *json.Registry
	Calls  []script.Call
	Solver []solver.Option
}

func (o *Options) codecs() (_ *json.Registry, err error) {
	if o.Codecs == nil {
		o.Codecs, err = json.NewRegistry()
	}
	return o.Codecs, err
}
