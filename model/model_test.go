package model_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
)

func TestTheMappingBehavesLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, twin := model.New(), map[model.VM]model.Placement{}
		nodes := []model.Node{m.AddNode(), m.AddNode(), m.AddNode()}
		for range rapid.IntRange(0, 80).Draw(t, "steps") {
			vm, host := anyID().Draw(t, "vm"), rapid.SampledFrom(nodes).Draw(t, "host")
			clone, before := m.Clone(), maps.Clone(twin)
			switch state := model.State(rapid.IntRange(0, 3).Draw(t, "state")); state {
			case model.Killed:
				m.Kill(vm)
				delete(twin, vm)
			case model.Ready:
				m.SetReady(vm)
				twin[vm] = model.Placement{State: state, Host: model.NoNode}
			case model.Running:
				m.SetRunning(vm, host)
				twin[vm] = model.Placement{State: state, Host: host}
			case model.Sleeping:
				m.SetSleeping(vm, host)
				twin[vm] = model.Placement{State: state, Host: host}
			}
			require.True(t, maps.Equal(before, maps.Collect(clone.VMs())))
			require.Equal(t, maps.Equal(before, twin), m.Equal(clone))
		}
		require.NoError(t, m.Validate())
		require.Equal(t, twin, maps.Collect(m.VMs()))
		for _, n := range nodes {
			guests := slices.DeleteFunc(slices.Sorted(maps.Keys(twin)), func(vm model.VM) bool { return twin[vm].Host != n })
			require.True(t, slices.Equal(guests, m.VMsOn(n)))
		}
	})
}

func TestIDsAreNeverIssuedTwice(t *testing.T) {
	m := model.New()
	m.Kill(m.AddReadyVM())
	assert.EqualValues(t, 1, m.NewVM())
	m.Reserve(40)
	assert.EqualValues(t, 41, m.Clone().NewVM())
	m.SetOnline(7, false)
	m.RemoveNode(7)
	assert.EqualValues(t, 8, m.AddOfflineNode())
	assert.Equal(t, map[model.Node]bool{8: false}, maps.Collect(m.Nodes()))
}

// label is a view that follows one VM.
type label struct {
	id    string
	vm    model.VM
	fault error
}

func (l *label) ID() string                      { return l.id }
func (l *label) Clone() model.View               { return new(*l) }
func (l *label) Validate(*model.Model) error     { return l.fault }
func (l *label) Name(vm model.VM) (string, bool) { return l.id, vm == l.vm }

func (l *label) Equal(other model.View) bool {
	o, ok := other.(*label)
	return ok && *l == *o
}

func (l *label) Substitute(old, fresh model.VM) {
	if l.vm == old {
		l.vm = fresh
	}
}

func TestValidate(t *testing.T) {
	for want, spoil := range map[string]func(*model.Model){
		"node id -2 is negative":                   func(m *model.Model) { m.SetOnline(-2, true) },
		"VM id -2 is negative":                     func(m *model.Model) { m.SetReady(-2) },
		"vm#0 is on node#4, which the model lacks": func(m *model.Model) { m.AddRunningVM(4) },
		"vm#0 is on node#0, which is offline":      func(m *model.Model) { m.AddSleepingVM(m.AddOfflineNode()) },
		"view web: spoilt":                         func(m *model.Model) { m.Attach(&label{id: "web", fault: errors.New("spoilt")}) },
	} {
		m := model.New()
		spoil(m)
		assert.EqualError(t, m.Validate(), want)
	}
}

func TestViews(t *testing.T) {
	m := model.New()
	m.Attach(&label{id: "web", vm: 9})
	m.Attach(&label{id: "db", vm: 1})
	m.Attach(&label{id: "web", vm: 0})
	m.VMAttributes().Set(0, "boot", model.Int(5))
	assert.Equal(t, []*label{{id: "db", vm: 1}, {id: "web", vm: 0}}, model.ViewsOf[*label](m))

	clone := m.Clone()
	clone.Substitute(0, 2)
	assert.False(t, clone.Equal(m))
	assert.Equal(t, []string{"web", "vm#0", "web"}, []string{m.VMName(0), clone.VMName(0), clone.VMName(2)})
	assert.Equal(t, model.Int(5), clone.VMAttributes().Get(2, "boot"))
	assert.Zero(t, m.VMAttributes().Get(2, "boot"))

	m.Detach("web")
	_, found := model.FindView[*label](m, "web")
	assert.False(t, found)
	assert.Len(t, m.Views(), 1)
}

func TestValuesKeepTheirKind(t *testing.T) {
	assert.NotEqual(t, model.Int(2), model.Float(2))
	assert.Equal(t, `-2 2.0 1e+21 true "x" unset`, fmt.Sprint(
		model.Int(-2), model.Float(2), model.Float(1e21), model.Bool(true), model.String("x"), model.Value{}))
	number, ok := model.Int(-2).Float()
	assert.True(t, ok && number == -2)
	_, ok = model.Float(2).Int()
	assert.False(t, ok)
}

func TestAttributes(t *testing.T) {
	m := model.New()
	attributes := m.NodeAttributes()
	attributes.Set(1, "rack", model.String("a"))
	attributes.Set(1, "boot", model.Int(5))
	assert.Equal(t, []string{"boot", "rack"}, attributes.Names())
	attributes.Set(1, "rack", model.Value{})
	assert.Equal(t, map[string]model.Value{"boot": model.Int(5)}, maps.Collect(attributes.Of(1)))

	for _, bad := range []model.Value{model.Int(0), model.Int(11), model.Float(math.NaN()), model.Bool(true)} {
		attributes := m.Clone().NodeAttributes()
		attributes.Set(3, "boot", bad)
		n, found := attributes.Outlier("boot", 1, 10, model.IntKind, model.FloatKind)
		assert.True(t, found && n == 3, bad)
		attributes.Set(3, "boot", model.Float(10))
		_, found = attributes.Outlier("boot", 1, 10, model.IntKind, model.FloatKind)
		assert.False(t, found, bad)
	}
}

func populated(nodes int) *model.Model {
	m := model.New()
	for range nodes {
		n := m.AddNode()
		for range 6 {
			m.VMAttributes().Set(m.AddRunningVM(n), "boot", model.Int(5))
		}
	}
	return m
}

func TestClonesChangeConcurrently(t *testing.T) {
	m := populated(10)
	var group sync.WaitGroup
	for vm := range model.VM(8) {
		group.Go(func() {
			clone := m.Clone()
			clone.SetRunning(vm, 9)
			clone.VMAttributes().Set(vm, "boot", model.Int(1))
			assert.Len(t, clone.VMsOn(9), 7)
		})
	}
	group.Wait()
	assert.True(t, m.Equal(populated(10)))
}

func BenchmarkModel(b *testing.B) {
	for _, nodes := range []int{50, 5000} {
		m := populated(nodes)
		for _, job := range []struct {
			name string
			run  func()
		}{
			{"build", func() { populated(nodes) }},
			{"clone", func() { m.Clone() }},
			{"clone and move", func() { m.Clone().SetRunning(0, 1) }},
			{"validate", func() { require.NoError(b, m.Validate()) }},
		} {
			b.Run(fmt.Sprint(job.name, "/nodes=", nodes), func(b *testing.B) {
				for b.Loop() {
					job.run()
				}
			})
		}
	}
}
