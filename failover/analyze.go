package failover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Verdict is whether a loss is survived.
type Verdict uint8

// The verdicts. A loss is undecided if a bounded search found neither restarts nor a proof.
const (
	Undecided = Verdict(restart.Undecided)
	Survived  = Verdict(restart.Survived)
	Fatal     = Verdict(restart.Fatal)
)

// Restart is the node on which a VM starts again.
type Restart struct {
	VM   model.VM
	Node model.Node
}

// Loss is what would follow the failure of some nodes at once.
type Loss struct {
	Nodes   model.NodeSet
	Verdict Verdict
	// Restarts has a host for each VM if the loss is survived, and the constraints' own
	// checks have passed it. Else it is the best attempt, which leaves the Stranded out.
	Restarts []Restart
	Stranded []model.VM
	// Tied are the VMs that die with their node.
	Tied []model.VM
	// Reason is the proof that a loss is fatal, in words.
	Reason string
}

// describe words a loss that is not survived.
func (l *Loss) describe(m *model.Model) error {
	nodes := constraint.ListNodes(m, l.Nodes.Elements())
	if l.Verdict == Undecided {
		return fmt.Errorf("no way is found to restart the VMs of %s", nodes)
	}
	return fmt.Errorf("the loss of %s is not survived: %s", nodes, l.Reason)
}

// Options say what Analyze asks, and how it answers. The zero value asks of each node.
type Options struct {
	Domains model.NodeGroups
	// Amount, unless nil, writes a quantity in a reason, in place of "8 of mem".
	Amount func(resource string, amount int64) string
	// Rule, unless nil, names in a reason the constraint at an index, in place of its description.
	Rule func(index int) string
	// OnProgress, unless nil, is told of each domain that is done, by one goroutine at a time.
	OnProgress func(done, total int)
}

// Analyze returns the Loss of each domain, for the cluster as it is once the actions
// under way have ended. It uses every core, and gives the same answer on any number.
// When the context ends, the losses that it has not reached are undecided.
func Analyze(ctx context.Context, inst constraint.Instance, o Options) ([]Loss, error) {
	inst.Constraints = append(slices.Clip(inst.Constraints), Rule{o.Domains})
	if err := inst.Validate(); err != nil {
		return nil, err
	}
	t, err := inst.Timeline(inst.Baseline())
	if err != nil {
		return nil, err
	}
	return analyze(ctx, t, inst.Constraints, o, everyLoss)
}

// extent is how far an analysis goes on once it has met a loss that is not survived.
type extent bool

const everyLoss, firstLoss extent = true, false

func analyze(ctx context.Context, t *plan.Timeline, constraints []constraint.Constraint, o Options, wanted extent) ([]Loss, error) {
	words := restart.PlainWording(t.Origin(), constraints)
	if o.Amount != nil {
		words.Amount = o.Amount
	}
	if o.Rule != nil {
		words.Rule = o.Rule
	}
	sets := Rule{o.Domains}.FailureDomains(t.Origin())
	losses, faults := make([]Loss, len(sets)), make([]error, len(sets))
	for d, nodes := range sets {
		losses[d].Nodes = nodes
	}
	if ctx.Err() != nil {
		return losses, nil //nolint:nilerr // losses that are undecided are an answer
	}
	var progress sync.Mutex
	done, check, search := 0, newChecker(t, constraints), restart.NewSearch(ctx, placement.Of(t, constraints))
	domains := search.Domains(sets)
	search.Each(domains, func(own *restart.Search, d int) bool {
		faults[d] = analyst{own, check, words}.decide(domains[d], &losses[d])
		if o.OnProgress != nil {
			progress.Lock()
			defer progress.Unlock()
			done++
			o.OnProgress(done, len(losses))
		}
		return faults[d] == nil && ctx.Err() == nil && (wanted == everyLoss || losses[d].Verdict == Survived)
	})
	if fault := cmp.Or(faults...); fault != nil {
		return losses, fault
	}
	return losses, check.verifyLocal(ctx, losses)
}

// An analyst decides losses, on one goroutine.
type analyst struct {
	*restart.Search
	check *checker
	words restart.Wording
}

// questionsByVM and questionWork bound how often the checks of foreign rules are asked about one
// loss: a few times for each VM to restart, and as often as the size of the cluster allows.
const questionsByVM, questionWork = 4, 1 << 20

func (a analyst) decide(domain []placement.Node, loss *Loss) (err error) {
	defer func() { // on a goroutine of ours, no caller could
		if cause := recover(); cause != nil {
			err = fmt.Errorf("judging the loss of %s: panic: %v", constraint.ListNodes(a.Origin, loss.Nodes.Elements()), cause)
		}
	}()
	o := a.Lose(domain, restart.Thorough)
	a.record(loss, &o)
	// The search knows nothing of foreign rules, so with those an objection is no fault of its.
	judged := o.Verdict == restart.Survived && a.Foreign
	if judged && a.check.objector(loss) != nil {
		o = a.loseUnderForeignRules(domain, *loss)
		a.record(loss, &o)
	}
	switch loss.Verdict {
	case Survived:
		return a.check.verify(loss, judged)
	case Fatal:
		loss.Reason = a.Explain(domain, o.Proof, a.words)
	case Undecided:
	}
	return nil
}

func (a analyst) record(loss *Loss, o *restart.Outcome) {
	loss.Verdict, loss.Restarts = Verdict(o.Verdict), a.restarts(o.VMs, o.Hosts)
	loss.Stranded, loss.Tied = a.IDsOf(o.Stranded()), a.IDsOf(o.Tied)
	slices.Sort(loss.Tied)
}

// loseUnderForeignRules looks for other restarts than those of a loss that the rules have refused.
func (a analyst) loseUnderForeignRules(domain []placement.Node, refused Loss) restart.Outcome {
	var objectors []int
	questions := questionsByVM*len(refused.Restarts) + questionWork/(64+len(a.VMIDs))
	o := a.LoseUnder(domain, questions, func(vms []placement.VM, hosts []placement.Node, placed int) bool {
		rule := a.check.objector(&Loss{
			Nodes: refused.Nodes, Tied: refused.Tied, Restarts: a.restarts(vms[:placed], hosts), Stranded: a.IDsOf(vms[placed:]),
		})
		if rule != nil && !slices.Contains(objectors, rule.index) {
			objectors = append(objectors, rule.index)
		}
		return rule == nil
	})
	o.Proof.Rules = objectors
	return o
}

func (a analyst) restarts(vms []placement.VM, hosts []placement.Node) []Restart {
	restarts := make([]Restart, 0, len(vms))
	for i, v := range vms {
		if hosts[i] != placement.Nowhere {
			restarts = append(restarts, Restart{a.VMIDs[v], a.NodeIDs[hosts[i]]})
		}
	}
	return restarts
}
