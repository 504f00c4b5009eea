package importer

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// isFromRVTools knows the sheet vHost, by either set of headers that RVTools writes.
func (t *table) isFromRVTools() bool {
	memory := t.headings[t.memory]
	return memory.key == "vhostmemorysize" || memory.key == "memory" && strings.HasPrefix(memory.text, "#")
}

// rvColumn finds a column of RVTools, whose other headers begin with the name of their sheet.
func (t *table) rvColumn(key string) int { return t.column(key, "vhost"+key, "vinfo"+key) }

// adopt reads memory as MiB, and makes labels of only some of the export's hundred columns.
func (t *table) adopt(labels map[string]string) {
	t.unit, t.labels = cmp.Or(t.unit, cluster.MiB), map[int]string{}
	for key, label := range labels {
		if column := t.rvColumn(key); column != absent {
			t.labels[column] = label
		}
	}
}

// rvtools reads the sheets vHost and vInfo.
type rvtools struct {
	*builder
	places  map[string]vSphereCluster // by host
	counts  map[string]int            // the running VMs that each host says it has
	noMoves map[string]bool           // the hosts without vMotion
	rules   map[string]bool           // the names of DRS rules
	strays  []string                  // the VMs whose host is not listed
}

// vSphereCluster identifies a cluster, whose name is its own only within a datacenter.
type vSphereCluster struct{ server, datacenter, name string }

func (b *builder) readRVTools(hosts, vms []*table) error {
	rv := rvtools{builder: b, places: map[string]vSphereCluster{}, counts: map[string]int{}, noMoves: map[string]bool{}, rules: map[string]bool{}}
	for _, t := range hosts {
		if !t.isFromRVTools() {
			return fmt.Errorf("%s is not from RVTools, as another table of nodes is: import them apart", t.sheet.name)
		}
		t.adopt(map[string]string{"datacenter": "datacenter", "cpumodel": "cpu-model", "vsanfaultdomainname": "fault-domain"})
	}
	for _, t := range vms {
		t.adopt(map[string]string{"folder": "folder", "resourcepool": "resource-pool", "vapp": "vapp"})
	}
	if err := b.eachRow(hosts, rv.addHost); err != nil {
		return err
	}
	if err := b.eachRow(vms, rv.addVM); err != nil {
		return err
	}
	rv.renameNamesakes()
	rv.fenceClusters()
	rv.noteGaps()
	return nil
}

func (rv *rvtools) addHost(t *table, r row) error {
	if err := rv.addNode(t, r); err != nil {
		return err
	}
	n := &rv.Nodes[len(rv.Nodes)-1]
	text := func(key string) string { return r.at(t.rvColumn(key)).text }
	maintained, errMaintained := lookUp(t, r, t.rvColumn("inmaintenancemode"), booleans)
	quarantined, errQuarantined := lookUp(t, r, t.rvColumn("inquarantinemode"), booleans)
	hasVMotion, errVMotion := lookUp(t, r, t.rvColumn("vmotionsupport"), booleans)
	rv.noMoves[n.Name] = !hasVMotion && text("vmotionsupport") != ""
	switch {
	case maintained:
		n.State = cluster.Maintenance
	case quarantined || rv.noMoves[n.Name]:
		n.State = cluster.Cordoned
	}
	rv.places[n.Name] = vSphereCluster{text("visdkserver"), text("datacenter"), text("cluster")}
	rv.counts[n.Name], _ = strconv.Atoi(text("vms")) // it only serves a note
	return errors.Join(errMaintained, errQuarantined, errVMotion)
}

func (rv *rvtools) addVM(t *table, r row) error {
	text := func(key string) string { return r.at(t.rvColumn(key)).text }
	host := rv.nodeFor(r.at(t.host).text)
	switch name := r.at(t.name).text; {
	case name == "":
		return t.fault(r, t.name, nil)
	case host == nil:
		rv.strays = append(rv.strays, name)
		return nil
	}
	vm, err := rv.vmIn(t, r)
	if vm == nil {
		return err
	}
	vm.Node, vm.ID = host.Name, text("vmid")
	connection := fold(text("connectionstate"))
	switch {
	case vm.State != cluster.Running:
	case connection != "" && connection != "connected":
		vm.PinReason = "it is " + connection
	case rv.noMoves[host.Name]:
		vm.PinReason = "its host has no vMotion"
	case rv.places[host.Name].name == "":
		vm.PinReason = "its host is in no cluster"
	}
	vm.Pinned = vm.Pinned || vm.PinReason != ""
	if connection == "disconnected" { // vCenter has lost its host
		host.State = cluster.Unreachable
	}
	if rule := text("clusterrulenames"); rule != "" {
		rv.rules[rule] = true
	}
	rv.VMs = append(rv.VMs, *vm)
	return nil
}

// renameNamesakes tells apart the VMs that share a name: by their ids if those differ, or else by a count.
func (rv *rvtools) renameNamesakes() {
	taken := map[string]int{}
	for _, vm := range rv.VMs {
		taken[vm.Name]++
	}
	shared := maps.Clone(taken)
	for i := range rv.VMs {
		vm := &rv.VMs[i]
		if shared[vm.Name] == 1 {
			continue
		}
		name := vm.Name + "@" + cmp.Or(vm.ID, "1")
		for count := 2; taken[name] > 0; count++ {
			name = fmt.Sprintf("%s@%d", vm.Name, count)
		}
		taken[name]++
		vm.Name = name
	}
}

// fenceClusters labels hosts and VMs with their cluster, and keeps each VM within its own.
func (rv *rvtools) fenceClusters() {
	labels := labelsOf(maps.Values(rv.places))
	label := func(own *map[string]string, host string) string {
		value := labels[rv.places[host]]
		if value != "" {
			if *own == nil {
				*own = map[string]string{}
			}
			(*own)["cluster"] = value
		}
		return value
	}
	for i := range rv.Nodes {
		label(&rv.Nodes[i].Labels, rv.Nodes[i].Name)
	}
	inUse := map[string]bool{}
	for i := range rv.VMs {
		inUse[label(&rv.VMs[i].Labels, rv.VMs[i].Node)] = true
	}
	delete(inUse, "")
	for _, value := range slices.Sorted(maps.Keys(inUse)) {
		members := cluster.Selection{"cluster=" + value}
		rv.Rules = append(rv.Rules, cluster.Rule{Kind: cluster.Fence, VMs: members, Nodes: members})
	}
}

// labelsOf gives each cluster its name, or its path if another has that name too.
func labelsOf(clusters iter.Seq[vSphereCluster]) map[vSphereCluster]string {
	labels, namesakes := map[vSphereCluster]string{}, map[string]int{}
	for c := range clusters {
		if c.name != "" && labels[c] == "" {
			labels[c] = c.name
			namesakes[c.name]++
		}
	}
	for c := range labels {
		if namesakes[c.name] > 1 {
			labels[c] = path.Join(c.server, c.datacenter, c.name)
		}
	}
	return labels
}

func (rv *rvtools) noteGaps() {
	running := map[string]int{}
	for _, vm := range rv.VMs {
		if vm.State == cluster.Running {
			running[vm.Node]++
		}
	}
	var emptier []string
	for _, n := range rv.Nodes {
		if running[n.Name] < rv.counts[n.Name] {
			emptier = append(emptier, n.Name)
		}
	}
	if rv.strays != nil {
		rv.note("VMs whose host is not in vHost are left out: %s.", some(rv.strays))
	}
	if emptier != nil {
		rv.note("Hosts that count more running VMs than vInfo lists may be fuller than they look: %s.", some(emptier))
	}
	if len(rv.rules) > 0 {
		rv.note("DRS rules are left out, since the export does not define them. Add them under rules: %s.", some(slices.Sorted(maps.Keys(rv.rules))))
	}
}

// some lists the first few names.
func some(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
