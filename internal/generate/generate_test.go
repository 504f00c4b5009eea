package generate_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func instance(t *testing.T, name string, change func(*generate.Params)) (constraint.Instance, error) {
	t.Helper()
	kind, err := generate.Find(name)
	require.NoError(t, err)
	params := kind.Defaults
	change(&params)
	return kind.Instance(params)
}

func sized(t *testing.T, name string, nodes int, seed uint64) constraint.Instance {
	t.Helper()
	inst, err := instance(t, name, func(p *generate.Params) { p.Nodes, p.Seed = nodes, seed })
	require.NoError(t, err)
	return inst
}

func text(t *testing.T, inst constraint.Instance) []byte {
	t.Helper()
	var buffer bytes.Buffer
	require.NoError(t, json.WriteInstance(&buffer, inst))
	return buffer.Bytes()
}

func utilisation(m *model.Model, r *view.Resource, nodes ...model.Node) float64 {
	var load, capacity int64
	for _, n := range nodes {
		capacity += r.Capacity(n)
		for vm := range m.Guests(n) {
			load += r.Consumption(vm)
		}
	}
	return float64(load) / float64(capacity)
}

func TestEveryInstanceIsValidAndStartsWithinCapacity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(generate.Kinds()).Draw(t, "kind")
		p := generate.Params{Nodes: rapid.IntRange(8, 600).Draw(t, "nodes"), Seed: rapid.Uint64().Draw(t, "seed")}
		if kind.Defaults.PerNode != 0 {
			p.PerNode = rapid.IntRange(1, 12).Draw(t, "per-node")
		}
		if kind.Defaults.Resources != 0 {
			p.Resources = rapid.IntRange(1, 4).Draw(t, "resources")
		}
		if kind.Defaults.Fill != 0 {
			p.Fill, p.Rules = rapid.Float64Range(0.1, 1).Draw(t, "fill"), kind.Defaults.Rules*rapid.Float64Range(0, 1).Draw(t, "rules")
		}
		inst, err := kind.Instance(p)
		require.NoError(t, err)
		require.NoError(t, inst.Validate())
		require.Equal(t, p.Nodes, inst.Model.NodeCount())
		for _, r := range model.ViewsOf[*view.Resource](inst.Model) {
			for n := range inst.Model.Nodes() {
				require.LessOrEqual(t, utilisation(inst.Model, r, n), 1.0)
			}
		}
	})
}

func TestEachKindHasItsAnswer(t *testing.T) {
	for _, kind := range generate.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			inst, err := json.ReadInstance(bytes.NewReader(text(t, sized(t, kind.Name, 30, 1))))
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			result, err := solver.Solve(ctx, inst)
			if kind.Name == "conflict" || kind.Name == "overfull" {
				require.ErrorAs(t, err, new(*solver.InfeasibleError))
				return
			}
			require.NoError(t, err)
			assert.NotEmpty(t, result.Plan.Actions)
		})
	}
}

// Published figures name an instance by its kind and seed, so those must keep their meaning.
func TestInstancesNeverChange(t *testing.T) {
	sum := sha256.New()
	for _, kind := range generate.Kinds() {
		inst := sized(t, kind.Name, 60, 1)
		assert.Equal(t, text(t, inst), text(t, sized(t, kind.Name, 60, 1)), kind.Name)
		assert.NotEqual(t, text(t, inst), text(t, sized(t, kind.Name, 60, 2)), kind.Name)
		// The sum is not of the text, whose layout is the writer's to choose.
		for vm, placement := range inst.Model.VMs() {
			fmt.Fprintln(sum, vm, placement)
			for _, r := range model.ViewsOf[*view.Resource](inst.Model) {
				fmt.Fprintln(sum, r.Consumption(vm))
			}
		}
		fmt.Fprintln(sum, len(inst.Constraints))
	}
	assert.Equal(t, "aa2ba3124a1651ac", fmt.Sprintf("%x", sum.Sum(nil)[:8]))
}

func TestTightEndsAsFullAsAsked(t *testing.T) {
	inst, err := instance(t, "tight", func(p *generate.Params) { p.Fill = 0.97 })
	require.NoError(t, err)
	kept := map[model.Node]bool{}
	for n := range inst.Model.Nodes() {
		kept[n] = true
	}
	for _, c := range inst.Constraints {
		if rule, ok := c.(constraint.PowerRule); ok {
			delete(kept, rule.Node)
		}
	}
	require.Len(t, kept, 190)
	for _, r := range model.ViewsOf[*view.Resource](inst.Model) {
		var load, capacity int64
		for vm := range inst.Model.VMs() {
			load += r.Consumption(vm)
		}
		for n := range kept {
			capacity += r.Capacity(n)
		}
		assert.InDelta(t, 0.97, float64(load)/float64(capacity), 0.005)
	}
}

func TestBalanceStartsUneven(t *testing.T) {
	m := sized(t, "balance", 300, 0).Model
	require.Equal(t, 1800, m.VMCount())
	for _, r := range model.ViewsOf[*view.Resource](m) {
		nodesAt := map[float64]int{}
		for n := range m.Nodes() {
			nodesAt[math.Round(100*utilisation(m, r, n))]++
		}
		assert.Equal(t, map[float64]int{20: 100, 57: 100, 95: 100}, nodesAt)
	}
}

func TestBadParameters(t *testing.T) {
	for _, test := range []struct {
		kind, want string
		change     func(*generate.Params)
	}{
		{"tight", "nodes must be between 8 and 3000000", func(p *generate.Params) { p.Nodes = 0 }},
		{"tight", "fill must be between 0.1 and 1", func(p *generate.Params) { p.Fill = 95 }},
		{"tight", "rules must be between 0 and 1", func(p *generate.Params) { p.Rules = math.NaN() }},
		{"tight", "pass the limit of 3000000 VMs", func(p *generate.Params) { p.PerNode = 3_000_000 }},
		{"chain", "the kind chain has no parameter fill", func(p *generate.Params) { p.Fill = 0.5 }},
		{"growth", "lower rules or nodes", func(p *generate.Params) { p.Nodes = 50_000 }},
	} {
		_, err := instance(t, test.kind, test.change)
		require.ErrorContains(t, err, test.want)
	}
	_, err := generate.Find("tihgt")
	require.ErrorContains(t, err, `did you mean "tight"`)
}

func ExampleKind_Instance() {
	kind, _ := generate.Find("drain-grow")
	params := kind.Defaults
	params.Nodes, params.Seed = 100, 7
	inst, _ := kind.Instance(params)
	fmt.Println(inst.Model.NodeCount(), "nodes,", inst.Model.VMCount(), "VMs")
	// Output: 100 nodes, 600 VMs
}
