package cluster

import (
	"fmt"
	"io"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/plan"
)

// Plan is a plan, with what was asked of it. Its origin has the cluster's names.
type Plan struct {
	*plan.Plan
	// Job is nil if the plan's file does not say what was asked.
	Job    Job
	Limits Limits
	// Unresolved is that of the plan's [Result], for those who read its file. It is
	// nil if that is not known: set it, if only to an empty slice, before Write.
	Unresolved []string

	seen snapshot
}

// snapshot is what a plan knows of its cluster besides its origin.
type snapshot struct {
	// Overcommit is that of CPU, whose default would otherwise drift.
	Overcommit float64 `json:"overcommit,omitzero"`
	// States has the nodes that were not up.
	States map[string]NodeState `json:"states,omitempty"`
	// IDs has those of the VMs that the plan acts on.
	IDs map[string]string `json:"ids,omitempty"`
	// Moves has the VMs whose migration takes more than a copy of their memory.
	Moves map[string]Burden `json:"moves,omitempty"`
	// Sizes has the resources whose amounts in the origin are MiB.
	Sizes []string `json:"sizes,omitempty"`
	// Exposed has the losses that were not survived, by the names of their nodes, if the job keeps the others so.
	Exposed []string `json:"exposed,omitempty"`
}

// askedKey is the key that a plan's file has besides those of BtrPlace.
const askedKey = "asked"

// asked is the value of askedKey.
type asked struct {
	Job        string         `json:"job"`
	Arguments  jsontext.Value `json:"arguments"`
	Limits     Limits         `json:"limits"`
	Cluster    snapshot       `json:"cluster"`
	Unresolved []string       `json:"unresolved,omitzero"`
}

type jobDecoder func(arguments []byte) (Job, error)

func decodeJob[J Job](arguments []byte) (Job, error) {
	var job J
	err := jsonv2.Unmarshal(arguments, &job, jsonv2.RejectUnknownMembers(true))
	return job, err
}

func (p *problem) planFor(job Job, made *plan.Plan) *Plan {
	seen := snapshot{States: map[string]NodeState{}, IDs: map[string]string{}, Exposed: slices.Sorted(maps.Keys(p.exposed))}
	if p.cluster.instance == nil {
		seen.Overcommit = p.cluster.overcommit(CPU)
	}
	for _, n := range p.cluster.Nodes {
		if n.State != Up {
			seen.States[n.Name] = n.State
		}
	}
	for _, a := range made.Actions {
		if !a.Kind.OnNode() && p.cluster.instance == nil && p.vm(a.VM).ID != "" {
			seen.IDs[p.vm(a.VM).Name] = p.vm(a.VM).ID
		}
	}
	seen.Moves, seen.Sizes = p.burdens(made), p.sizes()
	return &Plan{Plan: made, Job: job, Limits: p.options.Limits, seen: seen}
}

// replaced reports whether a VM is another than the one that had its name when the plan was made.
func (p *Plan) replaced(vm *VM) bool {
	id := p.seen.IDs[vm.Name]
	return id != "" && vm.ID != "" && id != vm.ID
}

// ReadPlan reads a plan's file. The codecs may be nil, if it holds nothing of a plugin's.
func ReadPlan(r io.Reader, codecs *json.Registry) (*Plan, error) {
	codecs, err := (&Options{Codecs: codecs}).codecs()
	if err != nil {
		return nil, err
	}
	p := new(Plan)
	p.Plan, err = codecs.ReadPlanWith(r, func(f *json.Fields) {
		if !f.Optional(askedKey, true) {
			return
		}
		var a asked
		f.Value(askedKey, &a)
		if err := p.take(a); err != nil {
			f.Failf(askedKey, "%w", err)
		}
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) take(a asked) (err error) {
	decode, known := jobs[a.Job]
	if !known {
		return fmt.Errorf("this reseat has no job %q", a.Job)
	}
	p.Limits, p.seen, p.Unresolved = a.Limits, a.Cluster, a.Unresolved
	p.Job, err = decode(a.Arguments)
	return err
}

// Write writes the plan in BtrPlace's JSON, with one more key for what was asked.
func (p *Plan) Write(w io.Writer, codecs *json.Registry) error {
	codecs, err := (&Options{Codecs: codecs}).codecs()
	if err != nil {
		return err
	}
	if p.Job == nil {
		return codecs.WritePlan(w, p.Plan)
	}
	a := asked{Job: p.Job.Name(), Limits: p.Limits, Cluster: p.seen, Unresolved: p.Unresolved}
	if a.Arguments, err = jsonv2.Marshal(p.Job, jsonv2.Deterministic(true)); err != nil {
		return err
	}
	return codecs.WritePlanWith(w, p.Plan, func(f *json.Fields) { f.Value(askedKey, &a) })
}
