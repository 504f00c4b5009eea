package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// stagedPlatform has nodes a, b and c, and the VM web on a. It can only migrate.
type stagedPlatform struct {
	mu  sync.Mutex
	now cluster.Cluster
	do  func(ctx context.Context) error
}

func newStagedPlatform() *stagedPlatform {
	return &stagedPlatform{now: cluster.Cluster{
		Nodes: []cluster.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}},
		VMs:   []cluster.VM{{Name: "web", ID: "1", Node: "a"}},
	}}
}

func (p *stagedPlatform) Read(context.Context, ...string) (*cluster.Cluster, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &cluster.Cluster{Nodes: slices.Clone(p.now.Nodes), VMs: slices.Clone(p.now.VMs), Quorum: p.now.Quorum}, nil
}

func (p *stagedPlatform) Can(o cluster.Operation) bool { return o.Kind == plan.MigrateVM }

func (p *stagedPlatform) Do(ctx context.Context, _ cluster.Operation, _ func(cluster.Progress)) error {
	return p.do(ctx)
}

// change is something that happens to the cluster.
type change func(*cluster.Cluster)

func (p *stagedPlatform) undergo(changes ...change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range changes {
		c(&p.now)
	}
}

func (p *stagedPlatform) undergoAfter(wait time.Duration, changes ...change) {
	time.AfterFunc(wait, func() { p.undergo(changes...) })
}

func webLeaves(c *cluster.Cluster)  { c.VMs[0].MovingTo = "b" }
func webStays(c *cluster.Cluster)   { c.VMs[0].MovingTo = "" }
func webArrives(c *cluster.Cluster) { c.VMs[0].Node, c.VMs[0].MovingTo = "b", "" }
func webPauses(c *cluster.Cluster)  { c.VMs[0].Paused = true }
func webStops(c *cluster.Cluster)   { c.VMs[0].State = cluster.Stopped }
func webIsOther(c *cluster.Cluster) { c.VMs[0].ID = "2" }

func nodeBecomes(node int, state cluster.NodeState) change {
	return func(c *cluster.Cluster) { c.Nodes[node].State = state }
}

func (p *stagedPlatform) driver(t *testing.T) *cluster.Driver { return driverOf(t, p) }

func driverOf(t *testing.T, p cluster.Platform) *cluster.Driver {
	names, origin := view.NewNodeNames(), model.New()
	for i, name := range []string{"a", "b", "c"} {
		require.NoError(t, names.Set(model.Node(i), name))
	}
	vmNames := view.NewVMNames()
	require.NoError(t, vmNames.Set(0, "web"))
	origin.Attach(names)
	origin.Attach(vmNames)
	now, err := p.Read(t.Context())
	require.NoError(t, err)
	return cluster.NewDriver(p, now, &plan.Plan{Origin: origin})
}

var migrateWeb = plan.Step{Action: plan.Action{Kind: plan.MigrateVM, From: 0, To: 1}}

func onNode(kind plan.Kind, node model.Node) plan.Step {
	return plan.Step{Action: plan.Action{Kind: kind, Node: node}}
}

// requireOutcome demands nil for no message, and else an error that is unknown only if the message says so.
func requireOutcome(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		require.NoError(t, err)
		return
	}
	require.EqualError(t, err, want)
	require.Equal(t, strings.HasSuffix(want, "unknown"), errors.Is(err, plan.ErrOutcomeUnknown))
}

// finishingPlatform fails at the work that is left once a VM has arrived.
type finishingPlatform struct{ *stagedPlatform }

func (finishingPlatform) Finish(_ context.Context, o cluster.Operation) error {
	return errors.New("no finish on " + o.To)
}

func TestDriverFinishesAMigrationThatThePlatformLostSightOf(t *testing.T) {
	p := newStagedPlatform()
	p.do = func(context.Context) error {
		p.undergo(webArrives)
		return plan.ErrOutcomeUnknown
	}
	driver, last := driverOf(t, finishingPlatform{p}), ""
	driver.OnProgress = func(_ plan.Step, p cluster.Progress) { last = p.Note }
	require.NoError(t, driver.Do(t.Context(), migrateWeb))
	assert.Equal(t, "no finish on b", last)
}

func TestDriverBelievesOnlyWhatItSees(t *testing.T) {
	const butSaid, unknown = "it was said to be over, but ", ", so its outcome is unknown"
	refused, lost := errors.New("refused"), fmt.Errorf("lost, so %w", plan.ErrOutcomeUnknown)
	for name, test := range map[string]struct {
		says         error
		atOnce, late []change // late is after 10 minutes
		want         string
	}{
		"arrived":              {atOnce: []change{webArrives}},
		"arrives later":        {atOnce: []change{webLeaves}, late: []change{webArrives}},
		"never left":           {want: butSaid + "web still runs on a" + unknown},
		"paused on arrival":    {atOnce: []change{webArrives, webPauses}, want: butSaid + "web is paused on b" + unknown},
		"crashed on arrival":   {atOnce: []change{webArrives, webStops}, want: butSaid + "web is stopped on b" + unknown},
		"a namesake":           {atOnce: []change{webArrives, webIsOther}, want: butSaid + "web is seen on neither a nor b" + unknown},
		"target cut off":       {atOnce: []change{webArrives, nodeBecomes(1, cluster.Unreachable)}, want: butSaid + "b does not answer" + unknown},
		"refused":              {says: refused, want: "refused"},
		"failed in tidying up": {says: refused, atOnce: []change{webArrives}},
		"lost, and arrives":    {says: lost, atOnce: []change{webLeaves}, late: []change{webArrives}},
		"lost, and may yet go": {says: lost, want: "lost" + unknown},
		"out of time":          {says: refused, atOnce: []change{webLeaves}, want: "refused, but web is migrating to b" + unknown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newStagedPlatform()
				p.do = func(context.Context) error {
					p.undergo(test.atOnce...)
					p.undergoAfter(10*time.Minute, test.late...)
					return test.says
				}
				d := p.driver(t)
				d.Timeout = time.Hour
				requireOutcome(t, test.want, d.Do(t.Context(), migrateWeb))
			})
		})
	}
}

func TestDriverSettles(t *testing.T) {
	const unknown = ", so its outcome is unknown"
	startWeb := plan.Step{Action: plan.Action{Kind: plan.BootVM, Node: 1}}
	for name, test := range map[string]struct {
		step         plan.Step
		atOnce, late []change
		done         bool
		want         string
	}{
		"arrived":         {step: migrateWeb, atOnce: []change{webArrives}, done: true},
		"never left":      {step: migrateWeb},
		"arrives later":   {step: migrateWeb, atOnce: []change{webLeaves}, late: []change{webArrives}, done: true},
		"fails later":     {step: migrateWeb, atOnce: []change{webLeaves}, late: []change{webStays}},
		"source cut off":  {step: migrateWeb, atOnce: []change{nodeBecomes(0, cluster.Unreachable)}, want: "web is running on a" + unknown},
		"target cut off":  {step: migrateWeb, atOnce: []change{nodeBecomes(1, cluster.Unreachable)}, want: "b does not answer" + unknown},
		"started":         {step: startWeb, atOnce: []change{webArrives}, done: true},
		"may yet start":   {step: startWeb, atOnce: []change{webStops}, want: "web does not run" + unknown},
		"booted":          {step: onNode(plan.BootNode, 2), done: true},
		"maintained, say": {step: onNode(plan.MaintainNode, 2), want: "the state of c does not show it" + unknown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newStagedPlatform()
				p.undergo(test.atOnce...)
				p.undergoAfter(time.Hour, test.late...)
				done, err := p.driver(t).Settle(t.Context(), test.step)
				requireOutcome(t, test.want, err)
				assert.Equal(t, test.done, done)
			})
		})
	}
}

func TestDriverLooksTwiceAtAVMThatChangesHands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newStagedPlatform()
		p.undergo(webArrives, webPauses)
		p.undergoAfter(time.Millisecond, func(c *cluster.Cluster) { c.VMs[0].Paused = false })
		done, err := p.driver(t).Settle(t.Context(), migrateWeb)
		require.NoError(t, err)
		assert.True(t, done)
	})
}

func TestDriverTakesDownOnlyANodeThatCanBeSpared(t *testing.T) {
	for name, test := range map[string]struct {
		node    model.Node
		changes []change
		want    string
	}{
		"empty":            {node: 1},
		"a stopped guest":  {changes: []change{webStops}},
		"a guest":          {want: "a is not empty: it runs web"},
		"a paused guest":   {changes: []change{webPauses}, want: "a is not empty: it runs web"},
		"a guest arriving": {node: 1, changes: []change{webLeaves}, want: "b is not empty: it runs web"},
		"unreachable":      {node: 1, changes: []change{nodeBecomes(1, cluster.Unreachable)}, want: "b cannot be read, so guests may be running there"},
		"another is lost":  {node: 1, changes: []change{nodeBecomes(2, cluster.Unreachable)}, want: "the quorum needs 2 nodes, and 1 would be left"},
	} {
		for _, kind := range []plan.Kind{plan.ShutdownNode, plan.MaintainNode} {
			t.Run(name+"/"+kind.String(), func(t *testing.T) {
				p := newStagedPlatform()
				p.now.Quorum = 2
				d, ran := p.driver(t), false
				d.Fallback = plan.DriverFunc(func(context.Context, plan.Step) error { ran = true; return nil })
				p.undergo(test.changes...)
				requireOutcome(t, test.want, d.Do(t.Context(), onNode(kind, test.node)))
				assert.Equal(t, test.want == "", ran)
			})
		}
	}
}

func TestDriverCountsANodeOnlyOnceItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newStagedPlatform()
		p.now.Quorum = 2
		d := p.driver(t)
		d.Fallback = plan.DriverFunc(func(_ context.Context, step plan.Step) error {
			time.Sleep(time.Minute) // it still answers
			node := int(step.Action.Node)
			p.undergo(nodeBecomes(node, cluster.Unreachable))
			p.undergoAfter(3*time.Minute, nodeBecomes(node, cluster.Maintenance))
			p.undergoAfter(5*time.Minute, nodeBecomes(node, cluster.Up))
			return nil
		})
		began, first := time.Now(), make(chan error)
		go func() { first <- d.Do(t.Context(), onNode(plan.MaintainNode, 1)) }()
		synctest.Wait()

		requireOutcome(t, "the quorum needs 2 nodes, and 1 would be left", d.Do(t.Context(), onNode(plan.MaintainNode, 2)))
		require.NoError(t, <-first)
		assert.GreaterOrEqual(t, time.Since(began), 6*time.Minute)
		require.NoError(t, d.Do(t.Context(), onNode(plan.MaintainNode, 2)))
	})
}
