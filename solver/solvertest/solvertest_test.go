package solvertest_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/solver/solvertest"
)

// pin has a VM, if it runs, end on a node. It does not follow a copy of the VM.
type pin struct {
	VM   model.VM
	Node model.Node
}

func (c pin) Describe(*model.Model) string { return fmt.Sprintf("pin(%d, %d)", c.VM, c.Node) }

func (c pin) Check(t *plan.Timeline) error {
	if host, runs := t.Host(c.VM); runs && host != c.Node {
		return errors.New("the VM ends elsewhere")
	}
	return nil
}

func pinFields(f *json.Fields, c *pin) {
	f.VM("vm", &c.VM)
	f.Node("node", &c.Node)
}

func injectPin(p *problem.Problem, c pin) error {
	p.Restrict(c.VM, model.SetOf(c.Node))
	return nil
}

func addPin(t *rapid.T, inst *constraint.Instance) {
	inst.Constraints = append(inst.Constraints, pin{solvertest.VM(t, inst.Model), solvertest.Node(t, inst.Model)})
}

func TestARightPluginPasses(t *testing.T) {
	solvertest.Kit{Plugin: plugin.Constraint("pin", pinFields, injectPin), Generate: addPin}.Run(t)
}

// witness keeps the failures of a test that is meant to fail.
type witness struct {
	testing.TB
	failures, log strings.Builder
}

func (w *witness) Errorf(format string, args ...any) { fmt.Fprintf(&w.failures, format, args...) }
func (w *witness) Logf(format string, args ...any)   { fmt.Fprintf(&w.log, format, args...) }
func (w *witness) Failed() bool                      { return w.failures.Len() > 0 }
func (w *witness) FailNow()                          { runtime.Goexit() }

func wrongKits() map[string]struct {
	solvertest.Kit
	kind solvertest.Kind
} {
	pinning := func(also func(*problem.Problem, pin)) solvertest.Kit {
		return solvertest.Kit{Generate: addPin, Plugin: plugin.Constraint("pin", pinFields, func(p *problem.Problem, c pin) error {
			also(p, c)
			return injectPin(p, c)
		})}
	}
	replacing := func(binding inject.Binding, objective constraint.Objective) solvertest.Kit {
		return solvertest.Kit{
			Plugin:   plugin.Plugin{Bindings: []inject.Binding{binding}},
			Generate: func(_ *rapid.T, inst *constraint.Instance) { inst.Objective = objective },
		}
	}
	lax := plugin.Constraint("pin", pinFields, func(*problem.Problem, pin) error { return nil })
	forgetful := plugin.Constraint("pin", func(f *json.Fields, c *pin) { f.VM("vm", &c.VM) }, injectPin)
	return map[string]struct {
		solvertest.Kit
		kind solvertest.Kind
	}{
		"admits a plan":   {solvertest.Kit{Plugin: lax, Generate: addPin}, solvertest.Admits},
		"panics":          {pinning(func(*problem.Problem, pin) { panic("oops") }), solvertest.Admits},
		"excludes a plan": {pinning(func(p *problem.Problem, c pin) { p.VM(c.VM).Stay() }), solvertest.Excludes},
		"excludes the optimum": {
			pinning(func(p *problem.Problem, c pin) { p.Order(problem.Origin(), 1, p.VM(c.VM).Start()) }), solvertest.Excludes,
		},
		"drops a field": {solvertest.Kit{Plugin: forgetful, Generate: addPin}, solvertest.RoundTrip},
		"has no codec":  {solvertest.Kit{Plugin: plugin.Plugin{Bindings: lax.Bindings}, Generate: addPin}, solvertest.RoundTrip},
		"has another cost": {replacing(inject.Objective(func(p *problem.Problem, _ constraint.MinimizeMigrations) error {
			p.NewLevel().AddEnds()
			return nil
		}), constraint.MinimizeMigrations{}), solvertest.Admits},
		"is a view that excludes": {replacing(inject.Transitions("frozen", func(vm problem.VM) error {
			vm.Stay()
			return nil
		}), nil), solvertest.Excludes},
		"draws an unknown node": {solvertest.Kit{Generate: func(_ *rapid.T, inst *constraint.Instance) {
			inst.Constraints = append(inst.Constraints, constraint.Offline(99))
		}}, solvertest.Invalid},
	}
}

func TestWrongPluginsAreCaught(t *testing.T) {
	shrinkTime := flag.Lookup("rapid.shrinktime").Value
	defer func(old string) { assert.NoError(t, shrinkTime.Set(old)) }(shrinkTime.String())
	require.NoError(t, shrinkTime.Set("100ms"))

	for name, wrong := range wrongKits() {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			w := &witness{TB: t}
			var running sync.WaitGroup
			running.Go(func() { wrong.Run(w) })
			running.Wait()
			require.Contains(t, w.failures.String(), wrong.kind)

			_, path, saved := strings.Cut(w.log.String(), "reseat replay ")
			if name == "has no codec" || wrong.kind == solvertest.Invalid || wrong.kind == solvertest.RoundTrip {
				return // JSON cannot give back the faulty instance
			}
			require.True(t, saved, w.log.String())
			text, err := os.ReadFile(filepath.Clean(path))
			require.NoError(t, err)
			codecs, err := json.NewRegistry(wrong.Plugin.Codecs...)
			require.NoError(t, err)
			record, err := replay.Read(strings.NewReader(string(text)), codecs)
			require.NoError(t, err)
			var fault *solvertest.Fault
			require.ErrorAs(t, wrong.Examine(record.Instance), &fault)
			assert.Equal(t, wrong.kind, fault.Kind)
		})
	}
}

// evict holds of a plan that moves a VM, and so not of its result.
type evict struct{ pin }

func (c evict) Check(t *plan.Timeline) error {
	if len(t.Moves(c.VM)) == 0 {
		return errors.New("the VM stays")
	}
	return nil
}

func TestARuleThatIsNeverSatisfiedIsRestless(t *testing.T) {
	kit := solvertest.Kit{Plugin: plugin.Constraint("evict", func(f *json.Fields, c *evict) { pinFields(f, &c.pin) },
		func(p *problem.Problem, c evict) error {
			p.Require(p.VM(c.VM).Moves())
			return nil
		})}
	inst := swap()
	inst.Constraints = []constraint.Constraint{evict{}}
	var fault *solvertest.Fault
	require.ErrorAs(t, kit.Examine(inst), &fault)
	assert.Equal(t, solvertest.Restless, fault.Kind)

	kit.Transient = true
	assert.NoError(t, kit.Examine(inst))
}

func TestAConservativeInjectorMayExcludePlansButNotAdmitAny(t *testing.T) {
	kit := wrongKits()["excludes a plan"].Kit
	kit.Conservative = true
	kit.Run(t)

	lax := wrongKits()["admits a plan"].Kit
	lax.Conservative = true
	inst := swap()
	inst.Constraints = []constraint.Constraint{pin{0, 1 - inst.Model.Host(0)}}
	var fault *solvertest.Fault
	require.ErrorAs(t, lax.Examine(inst), &fault)
	assert.Equal(t, solvertest.Admits, fault.Kind)
}

func TestAConflictThatOnlyTheInjectorSeesIsWrong(t *testing.T) {
	kit := solvertest.Kit{Plugin: plugin.Constraint("pin", pinFields, func(p *problem.Problem, _ pin) error {
		p.Refute("cannot hold")
		return nil
	})}
	inst := swap()
	inst.Constraints = append([]constraint.Constraint{pin{}}, inst.Constraints...)
	var fault *solvertest.Fault
	require.ErrorAs(t, kit.Examine(inst), &fault)
	assert.Equal(t, solvertest.Conflict, fault.Kind)
}
