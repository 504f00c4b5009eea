package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/suggest"
)

// builder makes a cluster of tables.
type builder struct {
	cluster.Cluster
	nodeIndex map[string]int
	// aliases has the nodes that each name stands for, in lower case and with or without its domain.
	aliases map[string][]int
	// nodeAt and vmAt say where each name was read.
	nodeAt, vmAt map[string]string
	templates    int
}

func (b *builder) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func importSheets(sheets []sheet) (*Result, error) {
	b := &builder{nodeIndex: map[string]int{}, aliases: map[string][]int{}, nodeAt: map[string]string{}, vmAt: map[string]string{}}
	ofNodes, ofVMs, err := b.findTables(sheets)
	if err != nil {
		return nil, err
	}
	read := b.readTables
	if slices.ContainsFunc(ofNodes, (*table).isFromRVTools) {
		read = b.readRVTools
	}
	if err := read(ofNodes, ofVMs); err != nil {
		return nil, err
	}
	if b.templates > 0 {
		b.note("Templates are left out, since they never run: %d.", b.templates)
	}
	result := &Result{Cluster: &b.Cluster}
	for _, t := range slices.Concat(ofNodes, ofVMs) {
		result.Read = append(result.Read, t.describe())
	}
	return result, nil
}

func (b *builder) findTables(sheets []sheet) (ofNodes, ofVMs []*table, err error) {
	var all []*table
	for i := range sheets {
		s := &sheets[i]
		tables, err := tablesIn(s)
		if err != nil {
			return nil, nil, err
		}
		if tables == nil && s.rows != nil {
			nearest := slices.MaxFunc(s.rows[:min(len(s.rows), maxTitleLines)], func(a, b row) int { return rolesIn(a) - rolesIn(b) })
			b.note("%s is left out: %v.", s.name, errNoHeader(nearest))
		}
		all = append(all, tables...)
	}
	if len(all) == 2 && all[0].listsVMs() && all[1].listsVMs() {
		if err := findNodesAmong(all[0], all[1]); err != nil {
			return nil, nil, err
		}
	}
	for _, t := range all {
		if t.listsVMs() {
			ofVMs = append(ofVMs, t)
		} else {
			ofNodes = append(ofNodes, t)
		}
	}
	if ofNodes != nil && ofVMs != nil {
		return ofNodes, ofVMs, nil
	}
	lines := []string{"two tables are needed: one of nodes (Name, Cores, Memory) and one of VMs (Name, Host, vCPUs, Memory). Only that of VMs has both a name and a host."}
	for _, t := range slices.Concat(ofNodes, ofVMs) {
		lines = append(lines, fmt.Sprintf("%s lists %s.", t.sheet.name, t.subject()))
	}
	return nil, nil, errors.New(strings.Join(append(lines, b.Notes...), "\n"))
}

// findNodesAmong tells by their rows which of two tables lists nodes, when both have the header of VMs.
func findNodesAmong(t, other *table) error {
	if other.isHostOf(t) {
		t, other = other, t
	}
	if !t.isHostOf(other) || other.isHostOf(t) {
		return nil
	}
	if err := t.assignColumns(noColumn); err != nil {
		return fmt.Errorf("%s: %w", t.place(t.header), err)
	}
	return nil
}

func (b *builder) readTables(ofNodes, ofVMs []*table) error {
	if err := b.eachRow(ofNodes, b.addNode); err != nil {
		return err
	}
	if err := b.eachRow(ofVMs, b.addVM); err != nil {
		return err
	}
	if slices.ContainsFunc(b.Nodes, func(n cluster.Node) bool { return n.Labels["cluster"] != b.Nodes[0].Labels["cluster"] }) {
		b.note("The label cluster binds nothing: VMs may move between clusters unless fence rules are added.")
	}
	return nil
}

func (b *builder) eachRow(tables []*table, add func(*table, row) error) error {
	for _, t := range tables {
		if err := b.tidy(t); err != nil {
			return err
		}
		if len(t.body) == 0 {
			return fmt.Errorf("%s: there is no row below this header", t.place(t.header))
		}
		for _, r := range t.body {
			if err := add(t, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// claim refuses a name that is missing, that cannot be typed, or that another row has.
func claim(name string, t *table, r row, places map[string]string) error {
	switch earlier, repeated := places[name]; {
	case name == "" || strings.ContainsFunc(name, unicode.IsControl):
		return t.fault(r, t.name, errors.New("has a line break or another control character"))
	case repeated:
		return t.fault(r, t.name, fmt.Errorf("is also in %s: each name must be its own", earlier))
	}
	places[name] = t.place(r)
	return nil
}

func (b *builder) addNode(t *table, r row) (err error) {
	n := cluster.Node{Name: r.at(t.name).text, Labels: t.labelsIn(r)}
	if err := claim(n.Name, t, r, b.nodeAt); err != nil {
		return err
	}
	if n.State, err = lookUp(t, r, t.state, nodeStates); err != nil {
		return err
	}
	if n.Capacity, err = t.sizeIn(r); err != nil {
		return err
	}
	lower := strings.ToLower(n.Name)
	b.aliases[lower] = append(b.aliases[lower], len(b.Nodes))
	if short, _, qualified := strings.Cut(lower, "."); qualified && !isAddress(lower) {
		b.aliases[short] = append(b.aliases[short], len(b.Nodes))
	}
	b.nodeIndex[n.Name] = len(b.Nodes)
	b.Nodes = append(b.Nodes, n)
	return nil
}

func isAddress(name string) bool { return strings.Trim(name, "0123456789.") == "" }

// nodeFor returns the one node that a name stands for, whatever its letter case and whether or not it has its domain.
func (b *builder) nodeFor(name string) *cluster.Node {
	if i, ok := b.nodeIndex[name]; ok {
		return &b.Nodes[i]
	}
	lower := strings.ToLower(name)
	if found := b.aliases[lower]; len(found) == 1 {
		return &b.Nodes[found[0]]
	}
	// Two names with different domains are different nodes.
	short, _, _ := strings.Cut(lower, ".")
	if found := b.aliases[short]; len(found) == 1 && !isAddress(lower) && strings.EqualFold(b.Nodes[found[0]].Name, short) {
		return &b.Nodes[found[0]]
	}
	return nil
}

func (b *builder) addVM(t *table, r row) error {
	vm, err := b.vmIn(t, r)
	if vm == nil {
		return err
	}
	if err := claim(vm.Name, t, r, b.vmAt); err != nil {
		return err
	}
	host := b.nodeFor(vm.Node)
	switch {
	case vm.Node == "" && vm.State == cluster.Running:
		return fmt.Errorf("%w: give the VM a host, or the state stopped or pending", t.fault(r, t.host, nil))
	case vm.Node == "" || vm.State == cluster.Pending:
		vm.Node = ""
	case host == nil:
		return t.fault(r, t.host, fmt.Errorf("is not in the table of nodes%s", suggest.Hint(vm.Node, maps.Keys(b.nodeIndex))))
	case vm.State == cluster.Running && (host.State == cluster.Off || host.State == cluster.Standby):
		return t.fault(r, t.host, fmt.Errorf("is %v, so no VM can run on it", host.State))
	default:
		vm.Node = host.Name
	}
	b.VMs = append(b.VMs, *vm)
	return nil
}

// vmIn returns nil for a template.
func (b *builder) vmIn(t *table, r row) (*cluster.VM, error) {
	isTemplate, err := lookUp(t, r, t.template, booleans)
	if err != nil {
		return nil, err
	}
	if isTemplate {
		b.templates++
		return nil, nil
	}
	vm := &cluster.VM{Name: r.at(t.name).text, Node: r.at(t.host).text, Labels: t.labelsIn(r)}
	if vm.State, err = lookUp(t, r, t.state, vmStates); err != nil {
		return nil, err
	}
	if vm.Pinned, err = lookUp(t, r, t.pinned, booleans); err != nil {
		return nil, err
	}
	if vm.Size, err = t.sizeIn(r); err != nil {
		return nil, err
	}
	if vm.Size.Mem == 0 && vm.State != cluster.Stopped {
		return nil, t.fault(r, t.memory, errors.New("is no size for a VM that runs"))
	}
	return vm, nil
}
