package json

import (
	"reflect"

	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

func viewCodecs() []codec[model.View] {
	return []codec[model.View]{
		resourceCodec("shareableResource", view.NewResource), resourceCodec("usage", view.NewUsage),
		pair[model.View]("net", readNetwork, writeNetwork),
		namesCodec[model.VM]("vm", func(w *writer, vm model.VM) bool { return w.hasVM(vm) }),
		namesCodec[model.Node]("node", func(w *writer, n model.Node) bool { return w.model.HasNode(n) }),
	}
}

type newResource func(name string, capacity, consumption int64) *view.Resource

func resourceCodec(id string, create newResource) codec[model.View] {
	c := pair[model.View](id, func(f *Fields) *view.Resource { return readResource(f, create) }, writeResource)
	measured := create("", 0, 0).Measured()
	c.accepts = func(v model.View) bool { return v.(*view.Resource).Measured() == measured }
	return c
}

func readResource(f *Fields, create newResource) *view.Resource {
	var capacity, consumption int64
	f.Amount("defCapacity", &capacity)
	f.Amount("defConsumption", &consumption)
	resource := create(f.get("rcId").Text(), capacity, consumption)
	f.reader.nodes.amounts(f.get("nodes"), resource.SetCapacity)
	f.reader.vms.amounts(f.get("vms"), resource.SetConsumption)
	return resource
}

func writeResource(f *Fields, resource *view.Resource) {
	w := f.writer
	w.key("rcId").text(resource.Name())
	w.key("defCapacity").int(resource.DefaultCapacity())
	w.key("defConsumption").int(resource.DefaultConsumption())
	writeAmounts(w.key("nodes"), resource.Capacities(), w.model.HasNode)
	writeAmounts(w.key("vms"), resource.Consumptions(), w.hasVM)
}

// namesCodec writes the names of one kind of element. Both kinds have the same
// id, so either codec reads both.
func namesCodec[E model.Element](kind string, keep func(*writer, E) bool) codec[model.View] {
	write := func(f *Fields, names model.View) {
		w := f.writer
		w.key("type").text(kind)
		w.key("map").open('{')
		for name, id := range names.(*view.Names[E]).All() {
			if keep(w, id) {
				w.key(name).int(int64(id))
			}
		}
		w.close('}')
	}
	return codec[model.View]{id: "ns", goType: reflect.TypeFor[*view.Names[E]](), read: readNames, write: write}
}

func readNames(f *Fields) model.View {
	switch kind := f.get("type"); kind.Text() {
	case "vm":
		return fillNames(view.NewVMNames(), f.get("map"), &f.reader.vms)
	case "node":
		return fillNames(view.NewNodeNames(), f.get("map"), &f.reader.nodes)
	default:
		kind.Expected(`"vm" or "node"`)
		return nil
	}
}

func fillNames[E model.Element](names *view.Names[E], object tree.Value, ids *elements[E]) model.View {
	names.Grow(object.Len())
	for name, value := range object.Members() {
		id := ids.known(value, ids.inRange(value, decimal(value)))
		if err := names.Set(id, name); err != nil {
			value.Failf("duplicate: %w", err)
		}
	}
	return names
}
