package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func TestDurations(t *testing.T) {
	m := smallCluster()
	m.VMAttributes().Set(0, "boot", model.Int(5))
	m.NodeAttributes().Set(0, "boot", model.Int(60))
	for _, test := range []struct {
		durations plan.Durations
		kind      plan.Kind
		want      [2]int // for ids 0 and 1
	}{
		{nil, plan.BootVM, [2]int{5, 1}},
		{nil, plan.BootNode, [2]int{60, 1}},
		{nil, plan.Allocate, [2]int{0, 0}},
		{plan.Durations{plan.BootVM: plan.Constant(3)}, plan.BootVM, [2]int{3, 3}},
		{plan.Durations{plan.ResumeVM: plan.FromAttribute("boot", 9)}, plan.ResumeVM, [2]int{5, 9}},
		{plan.Durations{plan.MigrateVM: plan.Linear("mem", 1.25, 1)}, plan.MigrateVM, [2]int{4, 4}},
		{plan.Durations{plan.BootNode: plan.Linear("mem", 2, 0.4)}, plan.BootNode, [2]int{16, 16}},
	} {
		require.NoError(t, test.durations.Validate(m))
		for id, want := range test.want {
			got, err := test.durations.Of(m, test.kind)(int32(id))
			require.NoError(t, err)
			assert.Equal(t, want, got, "%v of %d", test.kind, id)
		}
	}
}

func TestBadDurations(t *testing.T) {
	m := smallCluster()
	for want, rule := range map[string]plan.DurationRule{
		"the duration of killVM for vm#0 is 0; it must be between 1 and 2147483647 seconds":     plan.Constant(0),
		"the duration of killVM for vm#0 is 2e+20; it must be between 1 and 2147483647 seconds": plan.Linear("mem", 1e20, 0),
		`the duration of killVM: the model has no resource "gpu"`:                               plan.Linear("gpu", 1, 1),
	} {
		require.EqualError(t, plan.Durations{plan.KillVM: rule}.Validate(m), want)
	}

	m.NodeAttributes().Set(spare, "shutdown", model.Int(0))
	var fault *model.AttributeError
	require.ErrorAs(t, plan.Durations{}.Validate(m), &fault)
	assert.True(t, fault.OnNode)
	assert.EqualError(t, fault, "attribute shutdown of node#1 is 0; it must be a whole number of seconds between 1 and 2147483647")
}

func BenchmarkDurations(b *testing.B) {
	m := smallCluster()
	m.VMAttributes().Set(0, "migrate", model.Int(5))
	duration := plan.Durations{}.Of(m, plan.MigrateVM)
	for id := int32(0); b.Loop(); id = 1 - id {
		if _, err := duration(id); err != nil {
			b.Fatal(err)
		}
	}
}
