package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/model"
)

// The keys of an entry besides its resources, which no resource may be called.
var (
	nodeKeys = []string{"state", "labels"}
	vmKeys   = []string{"node", "state", "usage", "labels", "pinned", "movingTo", "id", "localDisk", "restarts"}
)

// synonyms has the keys that platforms' own words stand for.
var synonyms = map[string]string{"memory": Mem, "ram": Mem, "cores": CPU, "cpus": CPU, "vcpu": CPU, "vcpus": CPU, "host": "node"}

// decoder writes what a file says into a cluster, over what that has already.
type decoder struct {
	*Cluster
	// nodeLines and vmLines tell where each was declared, unless the cluster is live.
	nodeLines, vmLines []int
}

// decode writes into c, which is empty or else a copy of what was seen live.
func decode(root Section, c, seen *Cluster) (*Cluster, error) {
	d := decoder{Cluster: c}
	if err := d.file(root); err != nil {
		return nil, err
	}
	if len(c.Nodes) == 0 {
		return nil, &Error{Err: errors.New("the cluster has no nodes")}
	}
	if seen != nil {
		if err := c.keepFacts(seen); err != nil {
			return nil, err
		}
	}
	if err := c.validate(d.nodeLines, d.vmLines); err != nil {
		return nil, err
	}
	return c, nil
}

func (d *decoder) file(root Section) error {
	sections := map[string]Section{}
	if version, ok := root.find("reseat"); ok && version.count(1) != format {
		version.failf("the file has format %d, and this reseat reads format %d", version.count(1), format)
	}
	for key, value := range root.Members() {
		// A key that starts with x- holds anchors for the rest to use.
		sections[key] = value
		if !slices.Contains(fileKeys, key) && !strings.HasPrefix(key, "x-") {
			value.unknownKey(fileKeys...)
		}
	}
	for _, key := range fileKeys { // resources come before their amounts
		if value, ok := sections[key]; ok {
			d.section(key, value)
		}
	}
	return *root.fault
}

func (d *decoder) section(key string, s Section) {
	switch key {
	case "resources":
		d.resources(s)
	case "migration":
		d.migration(s)
	case "snapshot":
		d.Snapshot = s.bool()
	case "quorum":
		d.Quorum = int(s.count(0))
	case "nodes":
		d.nodes(s)
	case "vms":
		d.vms(s)
	case "rules":
		d.Rules = slices.Grow(d.Rules, len(resolved(s.node).Content))
		for item := range s.items() {
			d.Rules = append(d.Rules, decodeRule(item))
		}
	case "notes":
		for item := range s.items() {
			d.Notes = append(d.Notes, item.scalar("a sentence"))
		}
	}
}

func (d *decoder) resources(s Section) {
	if d.Resources == nil {
		d.Resources = map[string]Resource{}
	}
	for name, entry := range s.Members() {
		entry.check(checkResourceName(name))
		r := d.Resources[name]
		if unit, ok := entry.find("unit"); ok {
			r.Bytes = true
			if unit.scalar("bytes") != "bytes" || name == CPU {
				unit.check(errors.New("the only unit is bytes, and cpu cannot have it"))
			}
		}
		d.Resources[name] = r
		for key, value := range entry.Members() {
			switch key {
			case "overcommit":
				r.Overcommit = value.number()
				if r.Overcommit == 0 || r.Overcommit > maxOvercommit {
					value.expected(fmt.Sprint("a ratio above 0, and at most ", maxOvercommit))
				}
			case "reserve":
				r.Reserve = d.amount(name, value)
			case "unit":
			default:
				value.unknownKey("overcommit", "reserve", "unit")
			}
		}
		d.Resources[name] = r
	}
}

func (d *decoder) amount(resource string, s Section) int64 {
	if d.inBytes(resource) {
		return s.bytes()
	}
	return s.count(0)
}

func (d *decoder) migration(s Section) {
	for key, value := range s.Members() {
		switch key {
		case "bandwidth":
			var err error
			d.Migration.Bandwidth, err = parseBandwidth(value.scalar("a bandwidth such as 10Gbit/s"))
			value.check(err)
		case "perNode":
			d.Migration.PerNode = value.count(1)
		case "total":
			d.Migration.Total = value.count(1)
		default:
			value.unknownKey("bandwidth", "perNode", "total")
		}
	}
}

func (d *decoder) nodes(s Section) {
	if d.Live {
		override(s, nodeCatalog(d.Nodes), d.Nodes, d.node, func(_ string, entry Section, miss error) {
			d.node(entry, new(Node)) // its faults should not wait for a match
			d.Notes = append(d.Notes, entry.Errorf("%w", miss).Error())
		})
		return
	}
	for name, entry := range s.Members() {
		n := Node{Name: name, Capacity: Size{CPU: unset, Mem: unset}}
		d.node(entry, &n)
		requireSize(entry, &n.Capacity, n.State == Up || n.State == Cordoned || n.State == Maintenance || n.State == Standby)
		d.Nodes, d.nodeLines = append(d.Nodes, n), append(d.nodeLines, entry.line())
	}
}

func (d *decoder) vms(s Section) {
	if d.Live {
		override(s, vmCatalog(d.VMs), d.VMs, d.vm, d.unseenVM)
		return
	}
	d.VMs = make([]VM, 0, len(resolved(s.node).Content)/2)
	for name, entry := range s.Members() {
		d.VMs, d.vmLines = append(d.VMs, VM{Name: name, Size: Size{CPU: unset, Mem: unset}}), append(d.vmLines, entry.line())
		vm := &d.VMs[len(d.VMs)-1]
		d.vm(entry, vm)
		requireSize(entry, &vm.Size, vm.State != Stopped)
	}
}

// override decodes each entry into all the elements that its key selects.
func override[E model.Element, T Node | VM](s Section, names *catalog[E], elements []T, decode func(Section, *T), missed func(string, Section, error)) {
	var misses []func()
	for term, entry := range s.Members() {
		selected, err := names.term(term)
		if err != nil {
			misses = append(misses, func() { missed(term, entry, err) })
		}
		for _, e := range selected {
			decode(entry, &elements[e])
		}
	}
	for _, miss := range misses { // only now, since they may add to the elements
		miss()
	}
}

// unseenVM keeps a VM that a platform cannot know of: one that is pending, or on a failed node.
func (d *decoder) unseenVM(name string, entry Section, miss error) {
	vm := VM{Name: name, Size: Size{CPU: unset, Mem: unset}}
	d.vm(entry, &vm)
	onFailed := slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.Name == vm.Node && n.State == Failed })
	if vm.State != Pending && !onFailed {
		d.Notes = append(d.Notes, entry.Errorf("%w", miss).Error())
		return
	}
	requireSize(entry, &vm.Size, vm.State != Stopped)
	d.VMs = append(d.VMs, vm)
}

// unset stands for an amount that an entry has yet to give.
const unset = -1

// requireSize keeps a forgotten size from passing for 0, where it counts.
func requireSize(entry Section, size *Size, counts bool) {
	for _, resource := range [...]string{CPU, Mem} {
		if size.Of(resource) == unset {
			size.Set(resource, 0)
			if counts {
				entry.check(fmt.Errorf("the key %q is missing", resource))
			}
		}
	}
}

func (d *decoder) node(entry Section, n *Node) {
	for key, value := range entry.Members() {
		switch key {
		case "state":
			value.check(parseState(nodeStates, value.scalar("a state"), &n.State))
		case "labels":
			n.Labels = decodeLabels(value, n.Labels)
		default:
			if d.isResource(key, value, nodeKeys) {
				n.Capacity.Set(key, d.amount(key, value))
			}
		}
	}
}

func (d *decoder) vm(entry Section, vm *VM) {
	for key, value := range entry.Members() {
		switch key {
		case "node":
			d.optionalNode(value, &vm.Node)
		case "movingTo":
			d.optionalNode(value, &vm.MovingTo)
		case "state":
			value.check(parseState(vmStates, value.scalar("a state"), &vm.State))
		case "usage":
			d.usage(value, vm)
		case "labels":
			vm.Labels = decodeLabels(value, vm.Labels)
		case "pinned":
			vm.Pinned, vm.PinReason = decodePin(value)
		case "id":
			vm.ID = value.scalar("an id")
		case "localDisk":
			vm.LocalDisk = value.bytes()
		case "restarts":
			vm.Restarts = value.bool()
		default:
			if d.isResource(key, value, vmKeys) {
				vm.Size.Set(key, d.amount(key, value))
			}
		}
	}
}

// optionalNode reads the name of a node. Null is none, unless a node is called so.
func (d *decoder) optionalNode(s Section, name *string) {
	*name = resolved(s.node).Value
	if !s.blank() {
		*name = s.scalar("the name of a node")
	} else if !slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.Name == *name }) {
		*name = ""
	}
}

// isResource reports whether a key is a resource, and refuses it if not.
func (d *decoder) isResource(key string, value Section, otherKeys []string) bool {
	if d.hasResource(key) {
		return true
	}
	known := slices.Concat(d.resourceNames(), otherKeys)
	if ours := synonyms[strings.ToLower(key)]; slices.Contains(known, ours) {
		value.failf("unknown key %q (did you mean %q?)", key, ours)
	}
	nearest, _ := suggest.Nearest(key, slices.Values(known))
	_, notAmount := ParseBytes(strings.TrimRight(resolved(value.node).Value, "KMGTPiB ") + "B")
	// A resource such as gpu is one letter from cpu, and far likelier than a slip.
	if notAmount == nil && (nearest == "" || nearest == CPU && !strings.EqualFold(key, CPU)) {
		value.failf("unknown key %q: declare it under resources, or use one of %s", key, strings.Join(known, ", "))
	}
	value.unknownKey(known...)
	return false
}

func (d *decoder) usage(s Section, vm *VM) {
	for key, value := range s.Members() {
		if vm.Usage == nil {
			vm.Usage = map[string]float64{}
		}
		switch {
		case !d.isResource(key, value, nil):
		case d.inBytes(key):
			vm.Usage[key] = float64(value.bytes())
		default:
			vm.Usage[key] = value.number()
		}
	}
}

func decodeLabels(s Section, labels map[string]string) map[string]string {
	labels = maps.Clone(labels)
	for key, value := range s.Members() {
		if labels == nil {
			labels = map[string]string{}
		}
		switch {
		case !value.is(yaml.ScalarNode):
			value.expected("the value of a label")
		case strings.Contains(key, "=") || key == "":
			value.failf("the label %q needs a name with no = in it, as in {rack: a}", key)
		case value.blank() && strings.Contains(key, ":"): // YAML takes {rack:a} for a key alone
			value.failf("the label %q has no value: write a space after the colon, as in {rack: a}", key)
		}
		labels[key] = resolved(value.node).Value
	}
	return labels
}

// decodePin reads true, false or {why: REASON}.
func decodePin(s Section) (pinned bool, reason string) {
	if !s.is(yaml.MappingNode) {
		return s.bool(), ""
	}
	for key, value := range s.Members() {
		reason = value.scalar("a reason")
		if key != "why" {
			value.unknownKey("why")
		}
	}
	return true, reason
}
