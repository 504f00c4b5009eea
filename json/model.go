package json

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
)

// ReadModel is like the function [ReadModel].
func (reg *Registry) ReadModel(text io.Reader) (*model.Model, error) {
	r, err := parse(text, reg)
	if err != nil {
		return nil, err
	}
	r.expect(modelKey)
	r.readModel(r.root)
	r.validate(constraint.Instance{Model: r.model}, r.root)
	if err := r.doc.Err(); err != nil {
		return nil, err
	}
	return r.model, nil
}

// WriteModel is like the function [WriteModel].
func (reg *Registry) WriteModel(out io.Writer, m *model.Model) error {
	w := newWriter(out, reg, m)
	w.writeModel()
	return w.finish()
}

func (r *reader) readModel(object tree.Value) {
	r.readMapping(object.Get("mapping"))
	attributes := object.Get("attributes")
	if vms, ok := attributes.Find("vms"); ok {
		readAttributes(vms, &r.vms, r.model.VMAttributes())
	}
	if nodes, ok := attributes.Find("nodes"); ok {
		readAttributes(nodes, &r.nodes, r.model.NodeAttributes())
	}
	views := 0
	for element := range object.Get("views").Elements() {
		if views++; views > maxViews {
			element.Failf("the model is over the limit of %d views", maxViews)
		}
		v := r.registry.views.read(r, element)
		if r.doc.Err() != nil {
			return
		}
		if _, taken := model.FindView[model.View](r.model, v.ID()); taken {
			element.Failf("duplicate view %q", v.ID())
		}
		r.model.Attach(v)
	}
}

func (w *writer) writeModel() {
	w.open('{')
	w.key("mapping").writeMapping()
	w.line().key("attributes").open('{')
	writeAttributes(w.key("vms"), w.model.VMAttributes(), w.hasVM)
	writeAttributes(w.key("nodes"), w.model.NodeAttributes(), w.model.HasNode)
	w.close('}')
	writeArray(w.line().key("views"), w.model.Views(), func(v model.View) { w.registry.views.write(w.line(), v) })
	w.close('}')
}

func (r *reader) readMapping(mapping tree.Value) {
	m := r.model
	addNode := func(at tree.Value, n model.Node, online bool) {
		if m.HasNode(n) {
			at.Failf("duplicate: node %d is declared twice", n)
		}
		if m.SetOnline(n, online); m.NodeCount() > constraint.MaxElements {
			at.Failf("the model is over the limit of %d nodes", constraint.MaxElements)
		}
	}
	addVMs := func(array tree.Value, add func(model.VM)) {
		for element := range array.Elements() {
			vm := r.vms.newID(element)
			if earlier := m.Placement(vm); earlier.Host != model.NoNode {
				element.Failf("duplicate: VM %d is already %s on node %d", vm, earlier.State, earlier.Host)
			} else if earlier.State != model.Killed {
				element.Failf("duplicate: VM %d is already %s", vm, earlier.State)
			}
			if add(vm); m.VMCount() > constraint.MaxElements {
				element.Failf("the model is over the limit of %d VMs", constraint.MaxElements)
			}
		}
	}
	for key, guests := range mapping.Get("onlineNodes").Members() {
		n := r.nodes.newKey(guests, key)
		addNode(guests, n, true)
		addVMs(guests.Get("runningVMs"), func(vm model.VM) { m.SetRunning(vm, n) })
		addVMs(guests.Get("sleepingVMs"), func(vm model.VM) { m.SetSleeping(vm, n) })
	}
	for element := range mapping.Get("offlineNodes").Elements() {
		addNode(element, r.nodes.newID(element), false)
	}
	addVMs(mapping.Get("readyVMs"), m.SetReady)
}

func (w *writer) writeMapping() {
	m := w.model
	var offline []model.Node
	var vms []model.VM
	guests := func(n model.Node, wanted model.State) []model.VM {
		vms = vms[:0]
		for vm, state := range m.Guests(n) {
			if state == wanted {
				vms = append(vms, vm)
			}
		}
		slices.Sort(vms)
		return vms
	}
	w.open('{')
	w.key("onlineNodes").open('{')
	for n, online := range m.Nodes() {
		if !online {
			offline = append(offline, n)
			continue
		}
		w.line().idKey(int32(n)).open('{')
		writeIDs(w.key("runningVMs"), guests(n, model.Running))
		writeIDs(w.key("sleepingVMs"), guests(n, model.Sleeping))
		w.close('}')
	}
	w.close('}')
	writeIDs(w.line().key("offlineNodes"), offline)
	vms = vms[:0]
	for vm, placement := range m.VMs() {
		if placement.State == model.Ready {
			vms = append(vms, vm)
		} else if !m.Online(placement.Host) {
			w.fail(fmt.Errorf("%s is on %s, which is not online", m.VMName(vm), m.NodeName(placement.Host)))
		}
	}
	writeIDs(w.line().key("readyVMs"), vms)
	w.close('}')
}

func readAttributes[E model.Element](object tree.Value, ids *elements[E], attributes *model.Attributes[E]) {
	const common = 12 // the first names met are likely on every element
	lastOwner := map[string]*E{}
	for id, values := range ids.keyed(object) {
		for name, value := range values.Members() {
			attributes.Set(id, name, readAttribute(value))
			switch owner := lastOwner[name]; {
			case owner == nil && len(lastOwner) == maxAttributeNames:
				value.Failf("the model is over the limit of %d names of attributes", maxAttributeNames)
			case owner == nil:
				if lastOwner[name] = new(id); len(lastOwner) <= common {
					attributes.Column(name).Grow(object.Len())
				}
			case *owner == id:
				value.Duplicate()
			default:
				*owner = id
			}
		}
	}
}

func readAttribute(v tree.Value) model.Value {
	switch kind := v.Kind(); {
	case kind == tree.Bool:
		return model.Bool(v.Bool())
	case kind == tree.String:
		return model.String(v.Text())
	case kind == tree.Integer, v.IsHugeInteger():
		return model.Int(int(intWithin(v, math.MinInt, math.MaxInt)))
	case kind == tree.Number:
		return model.Float(v.Float())
	default:
		v.Expected("a boolean, a number or a string")
		return model.Value{}
	}
}

// writeAttributes turns the model's columns into rows. It chains the cells of
// each row, so that rare attributes cost nothing on the elements that lack them.
func writeAttributes[E model.Element](w *writer, attributes *model.Attributes[E], keep func(E) bool) {
	type cell struct{ column, next int32 }
	names := attributes.Names()
	columns := make([]*model.Table[E, model.Value], len(names))
	count := 0
	for i, name := range names {
		columns[i] = attributes.Column(name)
		count += columns[i].Len()
	}
	cells := make([]cell, 1, 1+count) // index 0 ends a chain
	var rows model.Table[E, int32]
	for i, column := range slices.Backward(columns) {
		for id := range column.All() {
			cells = append(cells, cell{int32(i), rows.At(id)})
			rows.Set(id, int32(len(cells)-1))
		}
	}
	w.open('{')
	for id, first := range rows.All() {
		if !keep(id) {
			continue
		}
		w.line().idKey(int32(id)).open('{')
		for i := first; i != 0; i = cells[i].next {
			column := cells[i].column
			w.key(names[column]).attribute(columns[column].At(id))
		}
		w.close('}')
	}
	w.close('}')
}

func (w *writer) attribute(v model.Value) {
	if n, ok := v.Int(); ok {
		w.int(int64(n))
	} else if s, ok := v.Text(); ok {
		w.text(s)
	} else if b, ok := v.Bool(); ok {
		w.bool(b)
	} else if x, ok := v.Float(); ok {
		w.float(x)
	}
}
