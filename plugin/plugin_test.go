package plugin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/solver/problem"
)

// Evict has a VM leave its host.
type Evict struct{ VM model.VM }

func (e Evict) Describe(m *model.Model) string { return "evict(" + m.VMName(e.VM) + ")" }

func (e Evict) Check(t *plan.Timeline) error {
	if len(t.Moves(e.VM)) == 0 {
		return fmt.Errorf("%s stays", t.Origin().VMName(e.VM))
	}
	return nil
}

func evictFields(f *json.Fields, e *Evict) { f.VM("vm", &e.VM) }

func injectEvict(p *problem.Problem, e Evict) error {
	p.Require(p.VM(e.VM).Moves())
	return nil
}

const instance = `{
  "model": {
    "mapping": {
      "onlineNodes": {"0": {"runningVMs": [0], "sleepingVMs": []}, "1": {"runningVMs": [], "sleepingVMs": []}},
      "offlineNodes": [], "readyVMs": []},
    "attributes": {},
    "views": [{"id": "ns", "type": "vm", "map": {"web": 0}}]},
  "constraints": [{"id": "evict", "vm": 0}],
  "objective": {"id": "minimizeMTTR"}}`

func Example() {
	evict := plugin.Constraint("evict", evictFields, injectEvict)

	// A program's main calls cli.Main(evict), which does this with the process's arguments.
	cli.Run(context.Background(), []string{"solve", "-", "--optimize"}, strings.NewReader(instance), os.Stdout, os.Stderr, evict)
	// Output:
	// 1 action in 1 s, sum of end times 1 s, optimal
	// 0-1 migrate web from node#0 to node#1: required by evict(web)
}

func solve(t *testing.T, text string, p plugin.Plugin, flags ...string) (code int, output string) {
	t.Helper()
	var out strings.Builder
	code = cli.Run(t.Context(), append([]string{"solve", "-"}, flags...), strings.NewReader(text), &out, &out, p)
	return code, out.String()
}

func TestCallOfAScript(t *testing.T) {
	evict := plugin.Constraint("evict", evictFields, injectEvict).WithCall(script.Call{
		Name: "evict", Params: []script.Param{script.VMs},
		Build: func(a script.Args) ([]constraint.Constraint, error) {
			return []constraint.Constraint{Evict{a.VMList(0)[0]}}, nil
		},
	})
	path := filepath.Join(t.TempDir(), "rules.btrp")
	require.NoError(t, os.WriteFile(path, []byte("namespace rules;\nevict(web);"), 0o600))
	code, output := solve(t, strings.Replace(instance, `"evict"`, `"root"`, 1), evict, "--script", path)
	assert.Equal(t, 3, code)
	assert.Contains(t, output, "/constraints/0: root(web)")
	assert.Contains(t, output, "rules.btrp:2:1: evict(web)")
}

// busy is a view of a node that takes no VM.
type busy struct{ Node model.Node }

func (*busy) ID() string               { return "busy" }
func (b *busy) Clone() model.View      { return new(*b) }
func (*busy) Substitute(_, _ model.VM) {}

func (b *busy) Equal(other model.View) bool {
	o, ok := other.(*busy)
	return ok && *o == *b
}

func (b *busy) Inject(p *problem.Problem) error {
	p.Close(b.Node)
	return nil
}

// free is an objective under which every plan costs nothing.
type free struct{}

func (free) Cost(*plan.Timeline) constraint.Cost { return constraint.Cost{0} }
func (free) Describe(*model.Model) string        { return "free" }

func TestViewAndObjective(t *testing.T) {
	all := plugin.Join(
		plugin.Constraint("evict", evictFields, injectEvict),
		plugin.View("busy", func(f *json.Fields, b *busy) { f.Node("node", &b.Node) }, func(b *busy) *busy { return b }),
		plugin.Objective("free", nil, func(p *problem.Problem, _ free) error {
			p.NewLevel()
			return nil
		}),
	)
	code, output := solve(t, instance, all, "--objective", "free")
	assert.Equal(t, 0, code)
	assert.Contains(t, output, "1 action in 1 s, cost 0")

	code, output = solve(t, strings.Replace(instance, `"views": [`, `"views": [{"id": "busy", "node": 1},`, 1), all)
	assert.Equal(t, 3, code, output)
}

func TestFaultsNameThePlugin(t *testing.T) {
	evict := func(injector func(*problem.Problem, Evict) error) plugin.Plugin {
		return plugin.Constraint("evict", evictFields, injector)
	}
	for want, p := range map[string]plugin.Plugin{
		`unknown constraint id "evict"; if it is a plugin's`: {},
		`both have the constraint id "evict"`:                plugin.Join(evict(injectEvict), evict(injectEvict)),
		`plugin_test.Evict: panic: oops`:                     evict(func(*problem.Problem, Evict) error { panic("oops") }),
		`evict\(web\).*web stays`:                            evict(func(*problem.Problem, Evict) error { return nil }),
	} {
		code, output := solve(t, instance, p)
		assert.Equal(t, 1, code, want)
		assert.Regexp(t, want, output)
	}
}
