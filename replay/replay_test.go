package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func drain() constraint.Instance {
	m := model.New()
	old := m.AddNode()
	m.AddNode()
	m.AddRunningVM(old)
	return constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Offline(old)}}
}

func Example() {
	ctx := context.Background()
	codecs, err := json.NewRegistry()
	if err != nil {
		log.Fatal(err)
	}
	record := replay.Record{Instance: drain(), Optimize: true}
	if _, err := record.Capture(ctx); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := record.Write(&file, codecs); err != nil {
		log.Fatal(err)
	}

	read, err := replay.Read(&file, codecs)
	if err != nil {
		log.Fatal(err)
	}
	result, err := read.Solve(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Plan)
	// Output:
	// 0-1 migrate vm#0 from node#0 to node#1
	// 1-2 shut down node#0
}

func registry(t testing.TB) *json.Registry {
	codecs, err := json.NewRegistry()
	require.NoError(t, err)
	return codecs
}

func written(t testing.TB, record *replay.Record) string {
	var text strings.Builder
	require.NoError(t, record.Write(&text, registry(t)))
	return text.String()
}

func reread(t testing.TB, record *replay.Record) *replay.Record {
	read, err := replay.Read(strings.NewReader(written(t, record)), registry(t))
	require.NoError(t, err)
	return read
}

func generated(t testing.TB, name string, nodes int) constraint.Instance {
	kind, err := generate.Find(name)
	require.NoError(t, err)
	params := kind.Defaults
	params.Nodes = nodes
	inst, err := kind.Instance(params)
	require.NoError(t, err)
	return inst
}

func outcome(result *solver.Result, err error) string {
	if undecided, ok := errors.AsType[*solver.UndecidedError](err); ok {
		return fmt.Sprint("undecided, with the bound ", undecided.Bound)
	}
	if err != nil {
		// What time did to the solve, the record's steps do to the replay.
		return strings.Replace(err.Error(), "time ran out", "the limit on steps was reached", 1)
	}
	return fmt.Sprint(result.Cost, result.Bound, result.Steps, result.Plan, result.Plan.Dependencies)
}

// Wherever the clock happens to cut a solve, the replay must agree with it.
func TestAnInterruptedSolveRepeats(t *testing.T) {
	for name, nodes := range map[string]int{"tight": 40, "network": 48, "balance": 60, "consolidate": 40, "conflict": 200, "growth": 300} {
		t.Run(name, func(t *testing.T) {
			inst := generated(t, name, nodes)
			for i, limit := range []time.Duration{0, 300 * time.Microsecond, 2 * time.Millisecond, 10 * time.Millisecond, 60 * time.Millisecond} {
				ctx, cancel := context.WithTimeout(t.Context(), limit)
				record := replay.Record{Instance: inst, Optimize: true, Seed: uint64(i)}
				want := outcome(record.Capture(ctx))
				cancel()
				require.Equal(t, want, outcome(reread(t, &record).Solve(t.Context())), "after %v and %d steps", limit, record.Steps)
			}
		})
	}
}

func TestASolveWithABudgetAndAHintRepeats(t *testing.T) {
	record := replay.Record{Instance: generated(t, "consolidate", 60), Optimize: true, Budget: 200 * time.Millisecond, Hint: solver.Hosts{0: 7, 1: 7}}
	want := outcome(record.Capture(t.Context()))
	assert.Equal(t, want, outcome(reread(t, &record).Solve(t.Context())))
}

func TestASolveCutWhileInjectingRepeats(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	record := replay.Record{Instance: drain()}
	record.Instance.Constraints = slices.Repeat(record.Instance.Constraints, 5000)
	want := outcome(record.Capture(ctx))
	require.True(t, record.CutEarly)
	assert.Equal(t, want, outcome(reread(t, &record).Solve(t.Context())))
}

func TestARecordOfTheFirstEngineIsSolvedAfresh(t *testing.T) {
	text, err := os.ReadFile("testdata/first-engine.json")
	require.NoError(t, err)
	record, err := replay.Read(bytes.NewReader(text), registry(t))
	require.NoError(t, err)
	require.True(t, record.OtherEngine && record.Optimize)
	assert.True(t, reread(t, record).OtherEngine)

	record.Steps = 0 // with which this engine finds nothing
	result, err := record.Solve(t.Context())
	require.NoError(t, err)
	assert.NoError(t, constraint.Verify(record.Instance, result.Plan))
}

func TestEveryOptionIsKept(t *testing.T) {
	inst := drain()
	inst.Model.Attach(view.NewResource("mem", 8, 2))
	inst.Model.Reserve(41)
	inst.Now = time.Date(2027, 1, 31, 22, 30, 0, 5, time.FixedZone("", 3600))
	inst.MaxEnd, inst.StopOvers, inst.Objective = 90, true, constraint.MinimizeMigrations{}
	inst.Durations = plan.Durations{plan.MigrateVM: plan.Linear("mem", 1.5, 2), plan.BootNode: plan.FromAttribute("wake", 30)}
	record := replay.Record{Instance: inst, Optimize: true, Seed: math.MaxUint64, Steps: 7, Version: "v1.2.3"}
	record.Pace, record.Hint = solver.Pace{Workers: 3, Stages: []int{0, 2, 2, 5}}, solver.Hosts{0: 1}

	read := reread(t, &record)
	assert.True(t, inst.Model.Equal(read.Instance.Model))
	assert.EqualValues(t, 42, read.Instance.Model.NextVM())
	assert.Equal(t, inst.Now.Format(time.RFC3339Nano), read.Instance.Now.Format(time.RFC3339Nano))
	read.Instance.Model, read.Instance.Now = inst.Model, inst.Now
	assert.Equal(t, &record, read)
}

func TestADeadlineSurvivesAChangeOfTheClocks(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	inst := drain()
	inst.Now = time.Date(2027, 3, 27, 23, 0, 0, 0, paris) // the night that is an hour short
	inst.Constraints = []constraint.Constraint{constraint.Soft(1, constraint.Deadline(0, "06:00:00")), constraint.Deadline(0, "23:30:00")}
	assert.Equal(t, []constraint.Constraint{constraint.Soft(1, constraint.Deadline(0, "+06:00:00")), constraint.Deadline(0, "23:30:00")},
		reread(t, &replay.Record{Instance: inst}).Instance.Constraints)
}

func TestAFailedSolveFailsAgain(t *testing.T) {
	record := replay.Record{Instance: drain()}
	record.Instance.MaxEnd = -1
	_, want := record.Capture(t.Context())
	require.Error(t, want)
	assert.Equal(t, replay.Unfinished, record.Steps)
	_, err := record.Solve(t.Context())
	assert.Equal(t, want, err)
}

func TestFaultyRecordsAreRefused(t *testing.T) {
	record := replay.Record{Instance: drain()}
	record.Instance.Durations = plan.Durations{plan.BootVM: plan.Constant(2)}
	text := written(t, &record)
	for _, c := range []struct{ old, replacement, want string }{
		{`"record":1`, `"record":2`, "has format 2, and this reseat reads format 1"},
		{`"record":1,`, ``, replay.ErrNotRecorded.Error()},
		{`"seed":"0"`, `"seed":"-1"`, `expected a whole number from 0, found "-1"`},
		{`"steps":0`, `"steps":-2`, "/steps"},
		{`"steps":0,`, ``, `"steps"`},
		{`"now":"0001`, `"now":"noon`, "expected a time"},
		{`"maxEnd":0`, `"maxEnd":-1`, "/maxEnd"},
		{`"lastVM":0`, `"lastVM":2147483648`, "lastVM"},
		{`"bootVM"`, `"boot"`, `expected the id of an action, found "boot"`},
		{`"base":2`, `"base":-2`, "the duration of bootVM"},
	} {
		require.Contains(t, text, c.old)
		_, err := replay.Read(strings.NewReader(strings.Replace(text, c.old, c.replacement, 1)), registry(t))
		assert.ErrorContains(t, err, c.want)
	}
}

func BenchmarkWriteAndRead(b *testing.B) {
	for _, nodes := range []int{50, 5000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			record := replay.Record{Instance: generated(b, "drain-grow", nodes)}
			for b.Loop() {
				reread(b, &record)
			}
		})
	}
}

func TestARecordKeepsActionsUnderWayAndUsage(t *testing.T) {
	m := model.New()
	busy, target, calm := m.AddNode(), m.AddNode(), m.AddNode()
	moving, hot := m.AddRunningVM(busy), m.AddRunningVM(busy)
	m.AddRunningVM(calm)
	usage := view.NewUsage("cpu", 100, 10)
	usage.SetConsumption(moving, 150)
	usage.SetConsumption(hot, 120)
	m.Attach(usage)
	record := &replay.Record{Instance: constraint.Instance{
		Model:       m,
		Constraints: []constraint.Constraint{constraint.Drain(busy)},
		Objective:   constraint.Balance{Resources: []string{"cpu"}, Except: model.SetOf(busy)},
		UnderWay:    []plan.Action{{Kind: plan.MigrateVM, VM: moving, From: busy, To: target, End: 7}},
	}}
	first, err := record.Capture(t.Context())
	require.NoError(t, err)
	// As a limit, the usage would leave no plan. Without the action under way, the target would look the cooler.
	assert.Equal(t, calm, solver.HostsAfter(first.Plan)[hot])

	again, err := reread(t, record).Solve(t.Context())
	require.NoError(t, err)
	assert.Equal(t, outcome(first, nil), outcome(again, nil))
	assert.Equal(t, first.Plan.Actions, again.Plan.Actions)
}
