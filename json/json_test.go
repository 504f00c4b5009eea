package json_test

import (
	"bytes"
	"compress/gzip"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// sample returns a file of testdata. Each is canonical, and has every construct.
func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	require.NoError(t, err)
	return string(text)
}

// edited returns text with the first of each old replaced by the new that follows it.
func edited(t *testing.T, text string, oldNew ...string) string {
	t.Helper()
	for pair := range slices.Chunk(oldNew, 2) {
		require.Contains(t, text, pair[0])
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func read[T any](t require.TestingT, decode func(io.Reader) (T, error), text string) T {
	value, err := decode(strings.NewReader(text))
	require.NoError(t, err)
	return value
}

func written[T any](t require.TestingT, encode func(io.Writer, T) error, value T) string {
	var text strings.Builder
	require.NoError(t, encode(&text, value))
	return text.String()
}

func TestInstance(t *testing.T) {
	text := sample(t, "instance")
	inst := read(t, json.ReadInstance, text)
	assert.Equal(t, text, written(t, json.WriteInstance, inst))

	type vms = []model.VM
	racks := [][]model.Node{{1, 7}, {0}}
	want := []constraint.Constraint{
		constraint.Running(4), constraint.Ready(9), constraint.Sleeping(2), constraint.Killed(12),
		constraint.Online(0), constraint.Offline(7),
		constraint.Ban(0, 1, 7), constraint.Continuous(constraint.Fence(1, 0)),
		constraint.Root(3), constraint.Quarantine(1),
		constraint.Spread(0, 3, 12), constraint.Gather(0, 1), constraint.Lonely(3),
		constraint.Among(vms{0, 1}, racks...), constraint.Split(vms{0, 1}, vms{3}),
		constraint.SplitAmong([]vms{{0, 1}, {3}}, racks),
		constraint.Preserve(1, "mem", 3), constraint.Overbook(1, "mem", 1.5),
		constraint.ResourceCapacity("mem", 14, 0, 1), constraint.RunningCapacity(5, 0), constraint.MaxOnline(1, 1, 7),
		constraint.Seq(4, 2), constraint.NoDelay(4), constraint.Deadline(1, "+00:05:00"), constraint.Precedence(1, 0),
		constraint.Serialize(0, 1), constraint.Sync(1, 3),
		constraint.Soft(5, constraint.Root(0)),
		constraint.ConcurrentMigrationsRule{PerNode: 2, Total: 10},
		constraint.ConcurrentMigrationsRule{PerNode: constraint.NoLimit},
		constraint.MigrationBudgetRule{Amount: 20},
		constraint.SpreadAcross(vms{0, 3}, 1, racks...),
	}
	assert.Empty(t, cmp.Diff(want, inst.Constraints))
	assert.Equal(t, constraint.Balance{Resources: []string{"mem"}, Tolerance: 0.05}, inst.Objective)

	m := inst.Model
	assert.Equal(t, model.Placement{State: model.Sleeping, Host: 0}, m.Placement(2))
	assert.Equal(t, model.Float(2), m.VMAttributes().Get(1, "coldDirtyRate"))
	assert.Equal(t, model.String("Zoë \"Z\"\n"), m.VMAttributes().Get(1, "owner"))
	assert.Equal(t, "web", m.VMName(0))
	assert.EqualValues(t, 13, m.NextVM(), "a copy must not take the id of a killed VM")
	network, _ := view.FindNetwork(m)
	assert.Equal(t, []view.Route{{From: 0, To: 1, Hops: []view.Hop{{Link: 2, Inbound: true}, {Link: 3}, {Link: 1}}}}, network.Routes())
}

func TestPlan(t *testing.T) {
	text := sample(t, "plan")
	p := read(t, json.ReadPlan, text)
	assert.Equal(t, text, written(t, json.WritePlan, p))
	want := []plan.Action{
		{Kind: plan.BootNode, Node: 6, End: 1},
		{Kind: plan.ShutdownNode, Node: 5, End: 1},
		{Kind: plan.ForgeVM, VM: 8, End: 1},
		{Kind: plan.ForgeVM, VM: 9, End: 1},
		{Kind: plan.BootVM, VM: 9, Node: 4, Start: 1, End: 2, Pre: []plan.Event{{Kind: plan.SubstituteEvent, NewVM: 9}}},
		{Kind: plan.ShutdownVM, Node: 3, Start: 2, End: 3},
		{Kind: plan.MigrateVM, VM: 1, From: 3, To: 4, End: 1, Post: []plan.Event{{VM: 1, Resource: "mem", Amount: 3}}},
		{Kind: plan.MigrateVM, VM: 2, From: 3, To: 6, Bandwidth: 1000, Start: 1, End: 2},
		{Kind: plan.SuspendVM, VM: 3, From: 3, To: 3, End: 1},
		{Kind: plan.ResumeVM, VM: 4, From: 3, To: 4, End: 1},
		{Kind: plan.KillVM, VM: 6, Node: model.NoNode, End: 1},
		{Kind: plan.Allocate, VM: 5, Node: 4, Resource: "mem", Amount: 1},
	}
	assert.Empty(t, cmp.Diff(want, p.Actions))
	assert.Equal(t, []int{3}, p.Dependencies[4])

	for _, a := range want {
		line, err := json.MarshalAction(a)
		require.NoError(t, err)
		back, err := json.UnmarshalAction(line)
		require.NoError(t, err)
		assert.Equal(t, a, back)
	}
}

func TestWhatBtrPlaceAlsoAccepts(t *testing.T) {
	instance, p := sample(t, "instance"), sample(t, "plan")
	loose := edited(t, instance,
		`"vms":{"0":4,"9":1}`, `"vms":{"9":"1","0":4,"1":2}`,
		`"left":0`, `"left":"0"`,
		`"capacity":2147483647`, `"capacity":-1`,
		`"direction":"true"`, `"direction":true`,
		`"direction":"false"`, `"direction":"FALSE"`,
		`{"id":"online","node":0}`, `{"continuous":false,"node":0,"id":"online","note":[{"x":null}]}`,
		`"nodes":[1,7]`, `"nodes":[7,1,7]`,
		`"parts":[[0,1],[3]]`, `"parts":[[0,1],[3],[1,0]]`,
		`"noDelay","vm":4,"continuous":false`, `"noDelay","vm":4`)
	assert.Equal(t, instance, written(t, json.WriteInstance, read(t, json.ReadInstance, loose)))

	loose = edited(t, p,
		`"nodes":{},"vms":{}`, `"nodes":null,"vms":null`,
		`,"nodes":{}},`, `},`,
		`"bw":2147483647,`, ``,
		`"pre":[],"post"`, `"POST"`,
		`"killVM","vm":6,"on":3`, `"killVM","vm":6`)
	assert.Equal(t, p, written(t, json.WritePlan, read(t, json.ReadPlan, loose)))
}

func gzipped(t require.TestingT, text string) string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return zipped.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := sample(t, "instance")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, variant := range map[string]string{
		"byte-order mark": "\ufeff" + text,
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"gzip":            gzipped(t, text),
		"gzipped UTF-16":  gzipped(t, utf16(unicode.LittleEndian)),
		"escaped key":     edited(t, text, `"model"`, `"\u006dodel"`),
	} {
		assert.Equal(t, text, written(t, json.WriteInstance, read(t, json.ReadInstance, variant)), name)
	}
}

// shuffled writes a decoded document with its keys in a random order.
func shuffled(t *rapid.T, value any) string {
	var items []string
	switch v := value.(type) {
	case map[string]any:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(v))).Draw(t, "keys") {
			items = append(items, fmt.Sprintf("%q : %s", key, shuffled(t, v[key])))
		}
		return "{" + strings.Join(items, ",\n\t") + "}"
	case []any:
		for _, element := range v {
			items = append(items, shuffled(t, element))
		}
		return "[ " + strings.Join(items, ", ") + " ]"
	}
	text, err := stdjson.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestKeysInAnyOrder(t *testing.T) {
	decoded := func(text string) (document any) {
		decoder := stdjson.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&document))
		return document
	}
	// An element goes by its first name, so there order matters.
	instance, p := edited(t, sample(t, "instance"), `"alias":0,`, ``), sample(t, "plan")
	instanceTree, planTree := decoded(instance), decoded(p)
	rapid.Check(t, func(t *rapid.T) {
		assert.Equal(t, instance, written(t, json.WriteInstance, read(t, json.ReadInstance, shuffled(t, instanceTree))))
		assert.Equal(t, p, written(t, json.WritePlan, read(t, json.ReadPlan, shuffled(t, planTree))))
	})
}

func TestModelRoundTrip(t *testing.T) {
	id := rapid.OneOf(rapid.Int32Range(0, 20), rapid.Int32Range(math.MaxInt32-3, math.MaxInt32))
	value := rapid.OneOf(rapid.Map(rapid.Bool(), model.Bool), rapid.Map(rapid.Int(), model.Int),
		rapid.Map(rapid.Float64(), model.Float), rapid.Map(rapid.String(), model.String))
	amount := rapid.Int64Range(0, view.MaxAmount)
	rapid.Check(t, func(t *rapid.T) {
		m, names := model.New(), view.NewVMNames()
		resource := view.NewResource(rapid.StringN(1, 9, -1).Draw(t, "resource"), amount.Draw(t, "capacity"), 0)
		m.Attach(resource)
		m.Attach(names)
		nodes := rapid.SliceOfNDistinct(id, 1, 5, rapid.ID).Draw(t, "nodes")
		for _, n := range nodes {
			m.SetOnline(model.Node(n), rapid.Bool().Draw(t, "online"))
			m.NodeAttributes().Set(model.Node(n), "_"+rapid.String().Draw(t, "name"), value.Draw(t, "value"))
		}
		for _, i := range rapid.SliceOfDistinct(id, rapid.ID).Draw(t, "vms") {
			vm, host := model.VM(i), model.Node(rapid.SampledFrom(nodes).Draw(t, "host"))
			if m.SetReady(vm); m.Online(host) {
				rapid.SampledFrom([]func(model.VM, model.Node){m.SetRunning, m.SetSleeping}).Draw(t, "state")(vm, host)
			}
			resource.SetConsumption(vm, amount.Draw(t, "consumption"))
			require.NoError(t, names.Set(vm, fmt.Sprint(i, " ", rapid.String().Draw(t, "name"))))
			for name, v := range rapid.MapOf(rapid.StringMatching("[a-c]"), value).Draw(t, "attributes") {
				m.VMAttributes().Set(vm, name, v)
			}
		}
		assert.True(t, m.Equal(read(t, json.ReadModel, written(t, json.WriteModel, m))))
	})
}

func TestDeadVMsAreNotWritten(t *testing.T) {
	m := read(t, json.ReadInstance, sample(t, "instance")).Model
	m.Kill(0)
	back := read(t, json.ReadModel, written(t, json.WriteModel, m))
	assert.Equal(t, "vm#0", back.VMName(0))
	assert.Equal(t, model.Unset, back.VMAttributes().Get(0, "template").Kind())
}

func TestEqualSetsAreStoredOnce(t *testing.T) {
	text := edited(t, sample(t, "instance"), `"pParts":[[1,7],[0]]`, `"pParts":[ [7, 1], [0] ]`)
	all := read(t, json.ReadInstance, text).Constraints
	ban, among, splitAmong := all[6].(constraint.BanRule), all[13].(constraint.AmongRule), all[15].(constraint.SplitAmongRule)
	assert.Len(t, map[model.NodeGroups]bool{among.Parts: true, splitAmong.Parts: true}, 1)
	assert.Len(t, map[model.NodeSet]bool{among.Parts.Sets()[0]: true, ban.Nodes: true}, 1)
}

func TestHugeIDsCostNoMemory(t *testing.T) {
	text := `{"model":{"mapping":{"onlineNodes":{"2147483647":{"runningVMs":[0,2147483647],"sleepingVMs":[]}},
		"offlineNodes":[0],"readyVMs":[]},"attributes":{"vms":{"2147483647":{"a":1}}},"views":[]},
		"constraints":[{"id":"fence","vm":2147483647,"nodes":[0,2147483647],"continuous":false}],"objective":{"id":"minimizeMTTR"}}`
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	written(t, json.WriteInstance, read(t, json.ReadInstance, text))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestWhatCannotBeWritten(t *testing.T) {
	withAttribute := func(value model.Value) *model.Model {
		m := model.New()
		m.NodeAttributes().Set(m.AddNode(), "a", value)
		return m
	}
	require.EqualError(t, json.WriteModel(io.Discard, withAttribute(model.Float(math.NaN()))), "JSON cannot hold the number NaN")
	require.EqualError(t, json.WriteModel(io.Discard, withAttribute(model.String("\xff"))), `the text "\xff" is not UTF-8`)
	stranded := model.New()
	stranded.AddRunningVM(stranded.AddOfflineNode())
	require.EqualError(t, json.WriteModel(io.Discard, stranded), "vm#0 is on node#0, which is not online")
	require.EqualError(t, json.WritePlan(io.Discard, &plan.Plan{}), "a plan needs an origin to be written")
	_, closed := io.Pipe()
	require.NoError(t, closed.Close())
	require.ErrorIs(t, json.WriteModel(closed, model.New()), io.ErrClosedPipe)
}

// fuzz checks that whatever can be read is written in a form that reads back the same.
func fuzz[T any](f *testing.F, seed string, decode func(io.Reader) (T, error), encode func(io.Writer, T) error) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := decode(strings.NewReader(text))
		if err != nil {
			return
		}
		canonical := written(t, encode, value)
		require.Equal(t, canonical, written(t, encode, read(t, decode, canonical)))
	})
}

func FuzzReadInstance(f *testing.F) {
	fuzz(f, sample(f, "instance"), json.ReadInstance, json.WriteInstance)
}

func FuzzReadPlan(f *testing.F) { fuzz(f, sample(f, "plan"), json.ReadPlan, json.WritePlan) }
