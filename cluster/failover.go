package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
)

// FailoverJob asks about the loss of each node, or of each group of nodes.
type FailoverJob struct {
	// By, unless it is empty, is a label such as "rack". The nodes that have one value
	// of it fail together, and a node that lacks it fails alone.
	By string `json:"by,omitempty"`
}

// Name implements Job.
func (FailoverJob) Name() string { return "failover" }

// FailoverReport tells which losses a cluster survives.
type FailoverReport struct {
	Domains []Domain `json:"domains"`
	// Notes are as in [Result].
	Notes []string `json:"notes"`
}

// Domain is what would follow the loss of some nodes at once.
type Domain struct {
	// Name is that of the node, or the value of the label. No two domains have the same.
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
	// Survives is nil if that is undecided.
	Survives *bool `json:"survives"`
	// Restarts has the node on which each VM would start. If the loss is not survived,
	// it is the best attempt, which leaves the Stranded without one.
	Restarts map[string]string `json:"restarts"`
	Stranded []string          `json:"stranded"`
	// Pinned has the VMs that die with their node: those that are pinned, or have local disks.
	Pinned []string `json:"pinned"`
	// Why is the proof that the loss is not survived.
	Why string `json:"why,omitempty"`
}

// Failover tells, for each domain that is on, whether its VMs could start on the other
// nodes that are up, within capacities and hard rules and with no survivor moving.
// When the context ends, the domains that are left are undecided.
func Failover(ctx context.Context, c *Cluster, job FailoverJob, o Options) (*FailoverReport, error) {
	p, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	rule, err := p.failoverBy(job.By)
	if err != nil {
		return nil, err
	}
	losses, err := p.losses(ctx, rule, o.progress("losses"))
	if err == nil {
		err = p.decide(ctx, losses)
	}
	if err != nil {
		return nil, err
	}
	report := &FailoverReport{Domains: []Domain{}, Notes: append(p.notes, p.downVMs(p.start)...)}
	for _, loss := range losses {
		if slices.ContainsFunc(loss.Nodes.Elements(), p.Model.Online) {
			report.Domains = append(report.Domains, p.domain(loss, job.By))
		}
	}
	p.nameApart(report.Domains, job.By)
	return report, nil
}

// nameApart renames the domain of each node that lacks the label, and is named like a value of it.
func (p *problem) nameApart(domains []Domain, label string) {
	if label == "" {
		return
	}
	values, _ := p.nodes.values(label) // the job has found it
	for i, d := range domains {
		n, _ := p.nodes.find(d.Nodes[0])
		if _, labelled := p.node(n).Labels[label]; !labelled && values[d.Name] != nil {
			domains[i].Name += " (no " + label + ")"
		}
	}
}

// FixFailover plans few moves after which the loss of each domain is survived.
func FixFailover(ctx context.Context, c *Cluster, job FailoverJob, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	if err := job.require(p); err != nil {
		return nil, err
	}
	p.keepWishes()
	p.Objective = constraint.InOrder(constraint.MinimizeMoves{}, constraint.Wishes{}, constraint.MinimizeMTTR{})
	result, err := p.attemptWithStandby(ctx, job)
	if refusal, refused := errors.AsType[*Refusal](err); refused && refusal.Proved() {
		p.rewordDoom(ctx, refusal, job)
	}
	return result, err
}

// rewordDoom gives a refusal in the cluster's terms, if some loss is fatal wherever the VMs are.
func (p *problem) rewordDoom(ctx context.Context, refusal *Refusal, job FailoverJob) {
	rule, _ := p.failoverBy(job.By) // the job has found its label
	if lost, why := p.doomed(ctx, rule, nil); why != "" {
		refusal.Conflict = nil
		refusal.Reason = fmt.Sprintf("no moves can make the loss of %s be survived: without it, %s", p.domain(failover.Loss{Nodes: lost}, job.By).Name, why)
	}
}

// doomed returns a loss of a rule that is fatal wherever the VMs are, while some nodes are
// out and with every standby node on, and why. The reason is empty if it finds none.
func (p *problem) doomed(ctx context.Context, rule failover.Rule, out []model.Node) (lost model.NodeSet, why string) {
	at := placement.Of(p.start, p.Constraints)
	for _, n := range at.NodesOf(p.nodesIn(Standby)) {
		at.SetOnline(n, true)
	}
	for _, n := range at.NodesOf(out) {
		at.SetOnline(n, false)
	}
	return restart.Doomed(ctx, at, rule.FailureDomains(p.Model), p.wording())
}

func (job FailoverJob) require(p *problem) error {
	rule, err := p.failoverBy(job.By)
	if err == nil {
		p.add(rule, fmt.Sprintf("the loss of any one %s must be survived", job.unit()))
	}
	return err
}

func (job FailoverJob) unit() string {
	if job.By == "" {
		return "node"
	}
	return job.By
}

func (job FailoverJob) promise(_ context.Context, p *problem) error {
	p.keepOn()
	return job.require(p)
}

// failoverBy returns the rule for the domains of a label, or for each node.
func (p *problem) failoverBy(label string) (failover.Rule, error) {
	if label == "" {
		return failover.AnyNode(), nil
	}
	values, err := p.nodes.values(label)
	if err != nil {
		return failover.Rule{}, err
	}
	var sets []model.NodeSet
	for _, value := range slices.Sorted(maps.Keys(values)) {
		sets = append(sets, model.SetOf(p.nodes.toIDs(values[value])...))
	}
	for i, n := range p.cluster.Nodes {
		if _, labelled := n.Labels[label]; !labelled {
			sets = append(sets, model.SetOf(p.nodes.id(i)))
		}
	}
	return failover.Rule{Domains: model.GroupsOf(sets...)}, nil
}

func (p *problem) losses(ctx context.Context, rule failover.Rule, onProgress func(done, total int)) ([]failover.Loss, error) {
	words := p.wording()
	return failover.Analyze(ctx, p.Instance, failover.Options{Domains: rule.Domains, Amount: words.Amount, Rule: words.Rule, OnProgress: onProgress})
}

// wording has a proof speak of the cluster's rules and units.
func (p *problem) wording() restart.Wording {
	return restart.Wording{Amount: p.amount, Rule: func(index int) string { return p.sources[index].String() }}
}

// decide gives the undecided losses to the solver, which packs better and knows a plugin's terms.
func (p *problem) decide(ctx context.Context, losses []failover.Loss) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range losses {
		if loss := &losses[i]; loss.Verdict == failover.Undecided && loss.Stranded != nil && ctx.Err() == nil {
			workers.Go(func() error { return p.solveRestarts(ctx, loss) })
		}
	}
	return workers.Wait()
}

func (p *problem) solveRestarts(ctx context.Context, loss *failover.Loss) error {
	q, err := p.advanced(p.Baseline())
	if err != nil {
		return err
	}
	q.dropConstraints(func(c constraint.Constraint) bool {
		_, overbooks := c.(constraint.OverbookRule)
		_, tolerates := c.(constraint.AllowOverloadRule)
		return placement.Hard(c) == nil && !overbooks && !tolerates
	})
	inst := q.Instance
	inst.MaxEnd, inst.Constraints = 0, append(inst.Constraints, constraint.MigrationBudget(0))
	for n, online := range inst.Model.Nodes() {
		if !online {
			inst.Constraints = append(inst.Constraints, constraint.Offline(n))
		}
	}
	for _, vm := range loss.Tied {
		inst.Constraints = append(inst.Constraints, constraint.Ready(vm))
	}
	solved, err := solver.Solve(ctx, inst.Fail(loss.Nodes.Elements()...), append(slices.Clip(p.options.Solver), quiet(mendSteps)...)...)
	infeasible, refuted := errors.AsType[*solver.InfeasibleError](err)
	switch {
	case err == nil:
		hosts := solver.HostsAfter(solved.Plan)
		loss.Verdict, loss.Restarts, loss.Stranded = failover.Survived, nil, nil
		for _, vm := range slices.Sorted(maps.Keys(hosts)) {
			loss.Restarts = append(loss.Restarts, failover.Restart{VM: vm, Node: hosts[vm]})
		}
	case refuted && !slices.ContainsFunc(infeasible.Conflict.Constraints, isKept):
		loss.Verdict, loss.Reason = failover.Fatal, infeasible.Conflict.Reason
	case !refuted && !errors.As(err, new(*solver.UndecidedError)):
		return err
	}
	return nil
}

// isKept tells of a rule that was broken. The solver holds it to its degree after the
// loss, which is stricter than the one before, so a conflict with it proves nothing.
func isKept(c constraint.Constraint) bool {
	_, kept := c.(constraint.KeepRule)
	return kept
}

func (p *problem) domain(loss failover.Loss, label string) Domain {
	first := p.node(loss.Nodes.Elements()[0])
	d := Domain{
		Name: first.Name, Nodes: namesOf(loss.Nodes.Elements(), p.Model.NodeName), Restarts: make(map[string]string, len(loss.Restarts)),
		Stranded: namesOf(loss.Stranded, p.Model.VMName), Pinned: namesOf(loss.Tied, p.Model.VMName), Why: loss.Reason,
	}
	if value, labelled := first.Labels[label]; labelled && label != "" {
		d.Name = value
	}
	if loss.Verdict != failover.Undecided {
		d.Survives = new(loss.Verdict == failover.Survived)
	}
	for _, r := range loss.Restarts {
		d.Restarts[p.vm(r.VM).Name] = p.node(r.Node).Name
	}
	return d
}

func namesOf[E model.Element](elements []E, name func(E) string) []string {
	names := make([]string, len(elements))
	for i, e := range elements {
		names[i] = name(e)
	}
	return names
}
