package importer_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

const (
	vHost = `Host,Datacenter,Cluster,in Maintenance Mode,# CPU,Cores per CPU,# Cores,# Memory,Memory usage %,# VMs,# vCPUs,vRAM,VMotion support
esx1,East,Prod,False,2,16,32,262144,36,2,8,8192,True
esx2,East,Prod,True,2,16,32,262144,2,0,0,0,True
esx3,West,Prod,False,2,16,32,262144,50,5,8,8192,True
esx4,West,Test*,False,2,16,32,262144,50,1,8,8192,False
esx5,West,,False,2,16,32,262144,50,1,8,8192,True
esx6,East,Prod,False,2,16,32,262144,0,0,0,0,True
`
	vInfo = `VM,Powerstate,Template,Connection state,Guest state,CPUs,Memory,Active Memory,Folder,Cluster rule name(s),Cluster,Host,VM ID
web,poweredOn,False,connected,running,4,8192,300,/East/shop,keep-apart,Prod,esx1,vm-1
web,poweredOn,False,connected,running,2,2224,300,,,Prod,esx1,vm-2
web,suspended,False,connected,notRunning,2,1024,0,,,Prod,esx3,vm-2
base,poweredOff,True,connected,notRunning,2,1024,0,,,Prod,esx1,vm-3
lost,poweredOn,False,connected,running,2,1024,0,,,Prod,esx9,vm-4
stuck,poweredOn,False,connected,running,2,1024,0,,,Test*,esx4,vm-5
alone,poweredOn,False,connected,running,2,1024,0,,,,esx5,vm-6
away,poweredOn,False,disconnected,running,2,1024,0,,,Prod,esx6,vm-7
blank,,,,,,,,,,,,
`
)

// tabOf returns a sheet with the cells of a simple CSV file.
func tabOf(name, text string) tab {
	tab := tab{name: name}
	for line := range strings.Lines(text) {
		var row []any
		for field := range strings.SplitSeq(strings.TrimSpace(line), ",") {
			if number, err := strconv.Atoi(field); err == nil {
				row = append(row, number)
			} else {
				row = append(row, field)
			}
		}
		tab.rows = append(tab.rows, row)
	}
	return tab
}

func TestRVTools(t *testing.T) {
	c := mustLoad(t, workbook(t, nil, tabOf("vInfo", vInfo), tabOf("vCPU", vInfo), tabOf("vHost", vHost)))

	assert.Equal(t, cluster.Node{
		Name: "esx1", Capacity: cluster.Size{CPU: 32, Mem: 256 * cluster.GiB}, Labels: map[string]string{"cluster": "East/Prod", "datacenter": "East"},
	}, c.Nodes[0])
	var states []cluster.NodeState
	for _, n := range c.Nodes {
		states = append(states, n.State)
	}
	assert.Equal(t, []cluster.NodeState{cluster.Up, cluster.Maintenance, cluster.Up, cluster.Cordoned, cluster.Up, cluster.Unreachable}, states)

	assert.Equal(t, cluster.VM{
		Name: "web@vm-1", ID: "vm-1", Node: "esx1", Size: cluster.Size{CPU: 4, Mem: 8 * cluster.GiB},
		Labels: map[string]string{"cluster": "East/Prod", "folder": "/East/shop"},
	}, c.VMs[0])
	var lines []string
	for _, vm := range c.VMs[1:] {
		lines = append(lines, strings.TrimSpace(vm.Name+" "+vm.State.String()+" "+vm.PinReason))
	}
	assert.Equal(t, []string{
		"web@vm-2 running", "web@2 stopped", "stuck running its host has no vMotion", "alone running its host is in no cluster", "away running it is disconnected",
	}, lines)

	var fences []cluster.Rule
	for _, members := range []cluster.Selection{{"cluster=East/Prod"}, {"cluster=Test*"}, {"cluster=West/Prod"}} {
		fences = append(fences, cluster.Rule{Kind: cluster.Fence, VMs: members, Nodes: members})
	}
	assert.Equal(t, fences, c.Rules)
	assert.Equal(t, []string{
		"VMs whose host is not in vHost are left out: lost, blank.",
		"Hosts that count more running VMs than vInfo lists may be fuller than they look: esx3.",
		"DRS rules are left out, since the export does not define them. Add them under rules: keep-apart.",
		"Templates are left out, since they never run: 1.",
	}, c.Notes)

	assert.Equal(t, c, mustLoad(t, vInfo, replace(vHost, "262144", `"262,144"`)), "as CSV files")
	assert.Equal(t, c, mustLoad(t,
		replace(vInfo, "VM,Powerstate,Template", "vInfoVMName,vInfoPowerstate,vInfoTemplate", "CPUs,Memory", "vInfoCPUs,vInfoMemory", "Folder", "vInfoFolder", "Host", "vInfoHost"),
		replace(vHost, "Host,Datacenter,Cluster", "vHostName,vHostDatacenter,vHostCluster", "# Cores,# Memory", "vHostNumCpuCores,vHostMemorySize"),
	), "with the other headers")
}

func BenchmarkImport(b *testing.B) {
	var hosts, guests strings.Builder
	hosts.WriteString("Host,Cluster,# Cores,# Memory\n")
	guests.WriteString("VM,Powerstate,CPUs,Memory,Host" + strings.Repeat(",Other", 85) + "\n")
	for i := range 20_000 {
		if i%20 == 0 {
			fmt.Fprintf(&hosts, "esx%d,c%d,64,524288\n", i/20, i/400)
		}
		fmt.Fprintf(&guests, "vm%d,poweredOn,4,8192,esx%d%s\n", i, i/20, strings.Repeat(",text", 85))
	}
	for name, files := range map[string][]string{
		"CSV":     {hosts.String(), guests.String()},
		"tables":  {workbook(b, nil, tabOf("hosts", replace(hosts.String(), "# Memory", "RAM MB")), tabOf("guests", replace(guests.String(), "Memory", "RAM MB", ",Other", "", ",text", "")))},
		"RVTools": {workbook(b, nil, tabOf("vHost", hosts.String()), tabOf("vInfo", guests.String()))},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c, err := load(files...)
				require.NoError(b, err)
				require.Len(b, c.VMs, 20_000)
			}
		})
	}
}
