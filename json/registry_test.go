package json_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

type power struct {
	Idle  model.Table[model.Node, int64]
	Draw  model.Table[model.VM, int64]
	Feeds map[string][]int
	Plugs []plug
}

type plug struct {
	Node  model.Node
	Label string
}

func (*power) ID() string               { return "power" }
func (p *power) Clone() model.View      { return p }
func (*power) Equal(model.View) bool    { return true }
func (*power) Substitute(_, _ model.VM) {}

type cheapest struct{ Bias int }

func (cheapest) Cost(*plan.Timeline) constraint.Cost { return constraint.Cost{0} }
func (cheapest) Describe(*model.Model) string        { return "cheapest" }

func plugins(t *testing.T) *json.Registry {
	t.Helper()
	registry, err := json.NewRegistry(
		json.Constraint("licence", licenceFields),
		json.View("power", func(f *json.Fields, p *power) {
			f.NodeAmounts("idle", &p.Idle)
			f.VMAmounts("draw", &p.Draw)
			f.Value("feeds", &p.Feeds)
			json.Objects(f, "plugs", &p.Plugs, func(f *json.Fields, p *plug) {
				f.Node("node", &p.Node)
				if f.Text("label", &p.Label); !f.Model().Online(p.Node) {
					f.Failf("node", "it is offline")
				}
			})
		}),
		json.Objective("cheapest", func(f *json.Fields, o *cheapest) {
			if f.Optional("bias", o.Bias != 0) {
				f.Int("bias", &o.Bias)
			}
		}),
	)
	require.NoError(t, err)
	return registry
}

func withPlugins(t *testing.T) string {
	t.Helper()
	return edited(t, sample(t, "instance"),
		`{"id":"shareableResource"`, `{"id":"power","idle":{"1":90},"draw":{"3":15},"feeds":{"a":[1],"b":[]},"plugs":[{"node":1,"label":"A"}]},`+"\n"+`{"id":"shareableResource"`,
		`{"id":"root","vm":0}`, `{"id":"licence","vms":[0,3],"nodes":2}`,
		`{"id":"balance","rcs":["mem"],"tolerance":0.05}`, `{"id":"cheapest","bias":-2}`)
}

func TestPluginsRoundTrip(t *testing.T) {
	registry, text := plugins(t), withPlugins(t)
	inst := read(t, registry.ReadInstance, text)
	assert.Equal(t, text, written(t, registry.WriteInstance, inst))
	p, _ := model.FindView[*power](inst.Model, "power")
	assert.EqualValues(t, 90, p.Idle.At(1))
	assert.Equal(t, []int{1}, p.Feeds["a"])

	require.EqualError(t, json.WriteInstance(io.Discard, inst), "the view of type *json_test.power has no JSON codec")
	_, err := json.ReadInstance(strings.NewReader(text))
	require.ErrorContains(t, err, `unknown view id "power"; if it is a plugin's`)
}

func TestPluginsFaultsAreLocated(t *testing.T) {
	for _, f := range []fault{
		{`"nodes":2`, `"nodes":0`, 49, "/constraints/27/constraint/nodes", "a licence covers at least one node"},
		{`"node":1,"label"`, `"node":7,"label"`, 19, "/model/views/3/plugs/0/node", "it is offline"},
		{`"a":[1]`, `"a":true`, 19, "/model/views/3/feeds", "boolean"},
		{`"idle":{"1"`, `"idle":{"2"`, 19, "/model/views/3/idle/2", "node 2 is not declared"},
		{`"id":"licence"`, `"id":"license"`, 49, "/constraints/27/constraint/id", `(did you mean "licence"?)`},
	} {
		_, err := plugins(t).ReadInstance(strings.NewReader(edited(t, withPlugins(t), f.old, f.new)))
		f.check(t, err)
	}
}

func TestObjectiveByID(t *testing.T) {
	objective, err := plugins(t).ObjectiveByID("cheapest")
	require.NoError(t, err)
	assert.Equal(t, cheapest{}, objective)
	_, err = plugins(t).ObjectiveByID("balance")
	require.EqualError(t, err, `the key "rcs" is missing`)
}

func TestClashingCodecs(t *testing.T) {
	_, err := json.NewRegistry(json.Constraint("ban", licenceFields))
	require.EqualError(t, err, `constraint.BanRule and json_test.Licence both have the constraint id "ban"`)
	_, err = json.NewRegistry(json.Constraint("a", licenceFields), json.Constraint("b", licenceFields))
	require.EqualError(t, err, `json_test.Licence has two codecs, "a" and "b"`)
}

func TestPanicOfACodecNamesIt(t *testing.T) {
	registry, err := json.NewRegistry(json.Objective("cheapest", func(*json.Fields, *cheapest) { panic("oops") }))
	require.NoError(t, err)
	const want = `the codec of the objective "cheapest" panicked: oops`
	_, err = registry.ObjectiveByID("cheapest")
	require.EqualError(t, err, want)
	require.EqualError(t, registry.WriteInstance(io.Discard, constraint.Instance{Model: model.New(), Objective: cheapest{}}), want)
}

func TestFurtherKeysOfAnInstance(t *testing.T) {
	registry, text := plugins(t), sample(t, "instance")
	seed := 7
	more := func(f *json.Fields) { f.Int("seed", &seed) }
	var out strings.Builder
	require.NoError(t, registry.WriteInstanceWith(&out, read(t, json.ReadInstance, text), more))
	assert.Equal(t, "{\"seed\":7,\n"+text[1:], out.String())

	seed = 0
	_, err := registry.ReadInstanceWith(strings.NewReader(out.String()), more)
	require.NoError(t, err)
	assert.Equal(t, 7, seed)
	_, err = registry.ReadInstanceWith(strings.NewReader(text), more)
	require.ErrorContains(t, err, `the key "seed" is missing`)
}
