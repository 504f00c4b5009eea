package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/problem"
)

// paired is a plugin's rule that its VMs run on two nodes at most.
type paired struct{ VMs model.VMSet }

func (paired) Describe(*model.Model) string { return "paired" }

func (c paired) Check(t *plan.Timeline) error {
	hosts := map[model.Node]bool{}
	for _, vm := range c.VMs.Elements() {
		if n, runs := t.Host(vm); runs {
			hosts[n] = true
		}
	}
	if len(hosts) > 2 {
		return fmt.Errorf("they run on %d nodes", len(hosts))
	}
	return nil
}

func (c paired) Substitute(successor func(model.VM) model.VM) constraint.Constraint {
	return paired{constraint.SubstituteSet(c.VMs, successor)}
}

// withPairedRules gives every fourth node and the next a rule about six VMs of each.
func withPairedRules(t *testing.T, c *cluster.Cluster) (*cluster.Cluster, cluster.Options) {
	var rules []string
	for i := 0; i < len(c.Nodes); i += 4 {
		var names []string
		for _, n := range c.Nodes[i : i+2] {
			first := slices.IndexFunc(c.VMs, func(vm cluster.VM) bool { return vm.Node == n.Name })
			for _, vm := range c.VMs[first : first+6] {
				if vm.Node == n.Name {
					names = append(names, vm.Name)
				}
			}
		}
		rules = append(rules, "{paired: ["+strings.Join(names, ", ")+"]}")
	}
	c.Rules = clusterOf(t, quiet+"rules: ["+strings.Join(rules, ", ")+"]").Rules
	p := plugin.Constraint("paired", func(f *json.Fields, c *paired) { f.VMSet("vms", &c.VMs) }, func(p *problem.Problem, c paired) error {
		p.Together(c.VMs, problem.EachNode(), 2)
		return nil
	})
	codecs, err := json.NewRegistry(p.Codecs...)
	require.NoError(t, err)
	return c, cluster.Options{Codecs: codecs, Solver: []solver.Option{solver.With(p.Bindings...)}}
}

func TestAConsolidationKeepsFailoverUnderAPluginsRules(t *testing.T) {
	c, o := withPairedRules(t, mixedCluster(200, 0.5))
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{}, o)
	require.NoError(t, err)
	assert.LessOrEqual(t, made.On-made.Bound, 1)
	after, err := cluster.Status(t.Context(), c.After(made.Actions), o)
	require.NoError(t, err)
	assert.Empty(t, after.Broken)
	assert.Equal(t, "any one node can be lost", after.Failover.Summary)
}
