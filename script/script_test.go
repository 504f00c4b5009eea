package script_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/view"
)

type rules = []constraint.Constraint

func run(source string, options ...script.Option) (*script.Script, error) {
	return script.Run(model.New(), "t.btrp", strings.NewReader(source), options...)
}

func TestCalls(t *testing.T) {
	vms, nodes := [][]model.VM{{0}, {1, 2}}, [][]model.Node{{0}, {1, 2}}
	for call, want := range map[string]rules{
		"running(v[0..1])":                  {constraint.Running(0), constraint.Running(1)},
		">>ready(v0)":                       {constraint.Ready(0)},
		"sleeping(v0)":                      {constraint.Sleeping(0)},
		"killed(v0)":                        {constraint.Killed(0)},
		"noDelay(v0)":                       {constraint.NoDelay(0)},
		"online(@n[0..1])":                  {constraint.Online(0), constraint.Online(1)},
		"offline(@n2)":                      {constraint.Offline(2)},
		`preserve(v1, "cpu", 3)`:            {constraint.Preserve(1, "cpu", 3)},
		"runningCapacity(@n[0..1], 5)":      {constraint.RunningCapacity(5, 0, 1)},
		"ban(v0, @n[1..2])":                 {constraint.Continuous(constraint.Ban(0, 1, 2))},
		">>ban(v0, @n1)":                    {constraint.Discrete(constraint.Ban(0, 1))},
		"fence(v0, @n1)":                    {constraint.Continuous(constraint.Fence(0, 1))},
		"spread(v[1, 1, 2])":                {constraint.Continuous(constraint.Spread(1, 2))},
		">>spread($me)":                     {constraint.Discrete(constraint.Spread(0, 1, 2))},
		"gather($me)":                       {constraint.Continuous(constraint.Gather(0, 1, 2))},
		"lonely(v0)":                        {constraint.Continuous(constraint.Lonely(0))},
		"among(v0, $nodes)":                 {constraint.Continuous(constraint.Among(vms[0], nodes...))},
		"split($vms)":                       {constraint.Continuous(constraint.Split(vms...))},
		"splitAmong($vms, $nodes)":          {constraint.Continuous(constraint.SplitAmong(vms, nodes))},
		`overbook(@n0, "cpu", 1.5)`:         {constraint.Continuous(constraint.Overbook(0, "cpu", 1.5))},
		`>>resourceCapacity(@n0, "cpu", 4)`: {constraint.Discrete(constraint.ResourceCapacity("cpu", 4, 0))},
		"maxOnline(@n[0..2], 2)":            {constraint.Continuous(constraint.MaxOnline(2, 0, 1, 2))},
		"root(v0)":                          {constraint.Root(0)},
		"quarantine(@n0)":                   {constraint.Quarantine(0)},
		"seq(v[2, 0, 1])":                   {constraint.Seq(2, 0, 1)},
		"sync($me)":                         {constraint.Sync(0, 1, 2)},
		"serialize($me)":                    {constraint.Serialize(0, 1, 2)},
		"before(v[0..1], v2)":               {constraint.Precedence(0, 2), constraint.Precedence(1, 2)},
		`before(v0, "+00:01:00")`:           {constraint.Deadline(0, "+00:01:00")},
		"spreadAcross(v[1..2], $nodes, 1)":  {constraint.SpreadAcross(vms[1], 1, nodes...)},
		"concurrentMigrations(2, 9)":        {constraint.ConcurrentMigrations(2, 9)},
		`concurrentMigrations("total", 9)`:  {constraint.ConcurrentMigrations(constraint.NoLimit, 9)},
		`concurrentMigrations("perNode",2)`: {constraint.ConcurrentMigrations(2, constraint.NoLimit)},
		"migrationBudget(20)":               {constraint.MigrationBudget(20)},
		"soft(5, >>spread($me))":            {constraint.Soft(5, constraint.Discrete(constraint.Spread(0, 1, 2)))},

		"root(v0); root(v[0..1])":                   {constraint.Root(0), constraint.Root(1)},
		"spread(v[0, 1]); spread({v1, v0})":         {constraint.Spread(0, 1)},
		"seq(v[0, 1]); seq(v[1, 0]); seq({v0, v1})": {constraint.Seq(0, 1), constraint.Seq(1, 0)},
	} {
		t.Run(call, func(t *testing.T) {
			s, err := run("namespace t; v[0..2] : a; @n[0..2] : b; $vms = {{v0}, v[1..2]}; $nodes = {{@n0}, @n[1..2]};" + call + ";")
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(want, s.Constraints))
			assert.Len(t, s.Positions, len(want))
		})
	}
}

func TestPositionsAreThoseOfTheCalls(t *testing.T) {
	s, err := run("namespace t; v[1..2] : a;\nfor $v in $me {\n  root($v);\n}\n/* é */ >>spread($me);")
	require.NoError(t, err)
	assert.Equal(t, "[t.btrp:3:3 t.btrp:3:3 t.btrp:5:9]", fmt.Sprint(s.Positions))
}

func TestTemplates(t *testing.T) {
	s, err := run(`namespace a.b; web : small<clone, n=010, quoted="12", x=0x10, ratio=1.5, off="FALSE", word="nan">; @h : big<boot=30>;`)
	require.NoError(t, err)
	assert.Equal(t, "a.b", s.Namespace)
	assert.Equal(t, "a.b.web", s.Model.VMName(0))
	assert.Equal(t, model.Ready, s.Model.State(0))
	for name, want := range map[string]model.Value{
		"template": model.String("small"), "clone": model.Bool(true), "n": model.Int(10), "quoted": model.Int(12),
		"x": model.String("0x10"), "ratio": model.Float(1.5), "off": model.Bool(false), "word": model.String("nan"),
	} {
		assert.Equal(t, want, s.Model.VMAttributes().Get(0, name), name)
	}
	assert.Equal(t, "@h", s.Model.NodeName(0))
	assert.False(t, s.Model.Online(0))
	assert.Equal(t, model.Int(30), s.Model.NodeAttributes().Get(0, "boot"))

	_, err = run("namespace t; a : small;\nb : huge;", script.Templates("small", "large"))
	assert.EqualError(t, err, "t.btrp:2:1: unknown template huge: the choices are small, large")
}

func namedModel(t *testing.T, vmNames ...string) *model.Model {
	m, vms, nodes := model.New(), view.NewVMNames(), view.NewNodeNames()
	require.NoError(t, nodes.Set(m.AddNode(), "host"))
	for _, name := range vmNames {
		require.NoError(t, vms.Set(m.AddRunningVM(0), name))
	}
	m.Attach(vms)
	m.Attach(nodes)
	return m
}

func TestExistingElements(t *testing.T) {
	m := namedModel(t, "t.a", "b1", "other.c")
	s, err := script.Run(m, "t", strings.NewReader("namespace t; a : x; root($me); ready(b[1]); offline(@host); b1 : x; ready(b[1]);"))
	require.NoError(t, err)
	assert.Equal(t, rules{constraint.Root(0), constraint.Ready(1), constraint.Offline(0), constraint.Ready(3)}, s.Constraints)
	assert.Equal(t, model.Running, s.Model.State(0))

	_, err = script.Run(m, "t", strings.NewReader("namespace t; root(other.c);"))
	require.ErrorContains(t, err, `unknown VM "t.other.c"`)
	assert.True(t, m.Equal(namedModel(t, "t.a", "b1", "other.c")), "the given model never changes")
}

func TestIDsRunOut(t *testing.T) {
	m := model.New()
	m.SetReady(1<<31 - 1)
	m.SetOnline(1<<31-1, true)
	_, err := script.Run(m, "t", strings.NewReader("namespace t; a : x; @n : x;"))
	assert.EqualError(t, err, "t:1:14: the model has no id left for a new element\nt:1:21: the model has no id left for a new element")
}

func TestErrorsAreCollectedWithoutTheirConsequences(t *testing.T) {
	_, err := run(`namespace t; v[1..9] : a;
$x = missing;
spread($x);
for $v in $me { ban($v, @nowhere); }
root(v1;
$y = $afterSyntaxError;
root v2;`)
	require.EqualError(t, err, `t.btrp:2:6: unknown VM "t.missing"
t.btrp:4:25: unknown node "@nowhere"
t.btrp:5:8: unexpected token ";" (expected ")")
t.btrp:7:6: unexpected token "v2" (expected ":" or "=")`)

	_, err = run("namespace t;" + strings.Repeat("root(x);", 100))
	var faults script.Errors
	require.ErrorAs(t, err, &faults)
	assert.Len(t, faults, 20)

	for _, source := range []string{"", "// nothing", "a : b; root(c);"} {
		_, err = run(source)
		assert.EqualError(t, err, `t.btrp:1:1: a script starts with "namespace NAME;"`)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "namespace t; // é\na : x;\nroot(a);\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, source := range map[string]string{
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "Latin-1": strings.ReplaceAll(clean, "é", "\xe9"),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
	} {
		s, err := run(source)
		require.NoError(t, err, name)
		assert.Equal(t, []script.Position{{File: "t.btrp", Line: 3, Column: 1}}, s.Positions, name)
	}
}

func TestAddedCalls(t *testing.T) {
	refuse := func(script.Args) (rules, error) { return nil, errors.New("no licence") }
	_, err := run("namespace t; spread(1);", script.With(script.Call{Name: "spread", Params: []script.Param{script.Number}, Build: refuse}))
	require.EqualError(t, err, "t.btrp:1:14: spread: no licence")

	_, err = run("namespace t;", script.With(script.Call{Name: "spread", Params: []script.Param{script.VMs}, Build: refuse}))
	require.EqualError(t, err, "the script call spread(set<VM>) is defined twice")

	_, err = run("namespace t;", script.With(script.Call{Name: "empty"}))
	require.ErrorContains(t, err, `the script call "empty" needs`)
}

func FuzzRun(f *testing.F) {
	for _, seed := range []string{
		`$r[1..2] = @n[1..4] / 2; among($me, $r[1, 2]); export $r1, {$r2} to a.*, b;`,
		`for $p in $me ^ 2 { if #$p == 2 && !0 { >>spread($p); } else if 1.5 < -0x2 {} else { seq($p); } }`,
		`{$a, _, $b} = v[1..3]; $s = "x" + $a + 07; w[$s, k].z : big<a, b=1, c="d">; before($a, "+00:00:09");`,
		`soft(2, fence($me - {v1}, @n[1..2] + {@n3})); /* c */ $x = 7; $x %= 2; split($me % 2); // end`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, statements string) {
		s, err := run("namespace t; v[1..4] : a; @n[1..4] : b;" + statements)
		if err == nil {
			require.NoError(t, s.Model.Validate())
			require.Len(t, s.Positions, len(s.Constraints))
			return
		}
		var faults script.Errors
		require.ErrorAs(t, err, &faults)
		for _, fault := range faults {
			require.Positive(t, fault.Position.Line)
			require.Positive(t, fault.Position.Column)
			require.False(t, strings.ContainsFunc(fault.Cause, func(r rune) bool { return r < ' ' }), "%q", fault.Cause)
		}
	})
}

// BenchmarkRun describes applications of five VMs, with ranges and loops or with a statement for each VM.
func BenchmarkRun(b *testing.B) {
	for _, vms := range []int{60, 30_000, 300_000} {
		head := fmt.Sprintf("namespace dc;\n@n[1..%d] : host<boot=30>;\n$racks = @n[1..%[1]d] %% 20;\n", vms/6)
		var spelled strings.Builder
		for i := 0; i < vms; i += 5 {
			for vm := range 5 {
				fmt.Fprintf(&spelled, "vm%d : small;\n", i+vm)
			}
			fmt.Fprintf(&spelled, "$app = {vm%d, vm%d, vm%d, vm%d, vm%d};\nspread($app);\namong($app, $racks);\n", i, i+1, i+2, i+3, i+4)
		}
		for _, c := range []struct{ style, body string }{
			{"loops", fmt.Sprintf("vm[1..%d] : small<migrate=3>;\nfor $app in $me %% 5 { spread($app); among($app, $racks); }\n", vms)},
			{"spelled", spelled.String()},
		} {
			source := head + c.body + "running($me);\n"
			b.Run(fmt.Sprintf("%s/%d", c.style, vms), func(b *testing.B) {
				for b.Loop() {
					_, err := run(source)
					require.NoError(b, err)
				}
			})
		}
	}
}
