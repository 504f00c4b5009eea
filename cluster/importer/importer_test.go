package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/cluster/importer"
)

const (
	nodes = "Name,Cores,Memory (GB),Rack\npve01,64,1024,a\npve02,32,256,b\n"
	vms   = "Name,Host,vCPUs,Memory (GB),App\nweb-01,pve01,4,8,web\n007,pve02,1,1.5,\n"
)

// lab is the cluster of those two tables.
var lab = &cluster.Cluster{
	Nodes: []cluster.Node{
		{Name: "pve01", Capacity: cluster.Size{CPU: 64, Mem: cluster.TiB}, Labels: map[string]string{"rack": "a"}},
		{Name: "pve02", Capacity: cluster.Size{CPU: 32, Mem: 256 * cluster.GiB}, Labels: map[string]string{"rack": "b"}},
	},
	VMs: []cluster.VM{
		{Name: "web-01", Node: "pve01", Size: cluster.Size{CPU: 4, Mem: 8 * cluster.GiB}, Labels: map[string]string{"app": "web"}},
		{Name: "007", Node: "pve02", Size: cluster.Size{CPU: 1, Mem: 1536 * cluster.MiB}},
	},
}

// load imports files that are named 1, 2 and so on.
func load(contents ...string) (*cluster.Cluster, error) {
	var files []importer.File
	for i, content := range contents {
		file, err := importer.ReadFile(fmt.Sprint(i+1), strings.NewReader(content))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	result, err := importer.Import(files, importer.Options{})
	if err != nil {
		return nil, err
	}
	return result.Cluster, nil
}

func mustLoad(t *testing.T, contents ...string) *cluster.Cluster {
	t.Helper()
	c, err := load(contents...)
	require.NoError(t, err)
	require.NoError(t, c.Validate())
	return c
}

func headerOf(table string) string {
	header, _, _ := strings.Cut(table, "\n")
	return header
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestHoweverTablesAreSavedTheyGiveTheSameCluster(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, save := range map[string]func(string) string{
		"as they are":       func(s string) string { return s },
		"semicolons":        func(s string) string { return replace(s, ",", ";") },
		"decimal commas":    func(s string) string { return replace(s, ",", ";", ".", ",") },
		"quoted commas":     func(s string) string { return replace(s, "1.5", `"1,5"`) },
		"tabs in UTF-16":    func(s string) string { return utf16(replace(s, ",", "\t", "\n", "\r\n")) },
		"a byte-order mark": func(s string) string { return "\uFEFF" + s },
		"old Mac lines":     func(s string) string { return replace(s, "\n", "\r") },
		"spaces":            func(s string) string { return replace(s, ",", " , ", "\n", "\u00a0\n") },
		"a title":           func(s string) string { return "[Draft] The \"lab\"; 19\" racks\n,,\n\nsep=,\n" + s },
		"empty rows":        func(s string) string { return replace(s, "\n", "\n,,,\n \n") },
		"an empty column":   func(s string) string { return replace(s, "\n", ",\n") },
		"a trailing comma":  func(s string) string { return strings.Replace(replace(s, "\n", ",\n"), ",\n", "\n", 1) },
		"a code fence":      func(s string) string { return "```csv\n" + s + "```\n" },
		"a repeated header": func(s string) string { return s + headerOf(s) },
		"other spellings": func(s string) string {
			return replace(s, "Name,Host,vCPUs", "Hostname,Hypervisor,# CPUs", "Name,Cores", "NODE,cpu_cores", "Memory (GB)", "GB of RAM", "Rack", "RACK #")
		},
		"units in cells": func(s string) string {
			return replace(s, " (GB)", "", ",1024,", ",1 TB,", ",256,", ",256G,", ",4,8,", ",4 vCPUs,8192 MiB,", "1.5", "1.5gb")
		},
		"a row of units": func(s string) string {
			return replace(s, " (GB),Rack\n", ",Rack\n,,GB,\n", " (GB),App\n", ",App\n,,count,(GB),\n")
		},
		"MiB with thousands": func(s string) string {
			return replace(s, "GB", "MiB", ",1024,", `,"1,048,576",`, ",256,", `,"262,144",`, ",8,", ",8.192,", "1.5", "1.536")
		},
		"spaced thousands": func(s string) string { return replace(s, "1024", "1\u202f024") },
		"exponents":        func(s string) string { return replace(s, "1024", "1.024E+03", ",4,", ",4.0,") },
		"hosts in another form": func(s string) string {
			return replace(s, "web-01,pve01", "web-01,PVE01", "007,pve02", "007,pve02.lab.example")
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, lab, mustLoad(t, save(nodes), save(vms)))
			assert.Equal(t, lab, mustLoad(t, save(vms), save(nodes)))
		})
	}
	assert.Equal(t, lab, mustLoad(t, nodes+"\n"+vms), "one file may have both")
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for _, test := range []struct{ nodes, vms, want string }{
		{nodes, replace(vms, " (GB)", ""), `2, line 2: "8", in the column "Memory", has no unit: put one in the header, as in "Memory (GB)"`},
		{replace(nodes, "1024", "1.024"), vms, `1, line 2: "1.024", in the column "Memory (GB)", may be 1.024 or 1024`},
		{replace(nodes, "1024", `"1,024"`), vms, "may be 1.024 or 1024"},
		{replace(nodes, "1024", "1.024", "256", "0.5") + `pve03,1,"0,5",`, vms, "may be 1.024 or 1024"},
		{nodes, replace(vms, "vCPUs", "Threads"), "there is no column for CPUs"},
		{nodes, vHost + vInfo, "import them apart"},
		{nodes, replace(vms, "1.5,", "1,5,"), "2, line 3: it has 6 cells, and the header 5"},
		{nodes, replace(vms, ",8,", ",n/a,"), `"n/a", in the column "Memory (GB)", is not a number`},
		{nodes, replace(vms, ",8,", ",NaN,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",-8,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",4-8,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",01.05.2027,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",1.May,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",50%,"), "is not a number"},
		{nodes, replace(vms, ",8,", ",,"), `2, line 2: the column "Memory (GB)" is empty`},
		{nodes, replace(vms, ",8,", ",0,"), "is no size for a VM that runs"},
		{nodes, replace(vms, ",8,", ",8 DIMMs,"), "has a unit other than"},
		{nodes, replace(vms, ",8,", ",8589934592,"), "check its unit"},
		{nodes, replace(vms, ",4,", ",2.5,"), "is not a whole number"},
		{nodes, replace(vms, ",4,", ",2400 MHz,"), "is not a count of CPUs"},
		{nodes, replace(vms, "vCPUs", "CPU (MHz)"), "2: its header, in row 1, has no column for CPUs"},
		{nodes, replace(vms, "App", "RAM (MB)"), `both "Memory (GB)" and "RAM (MB)" may be the memory`},
		{nodes, replace(vms, "App", "App,app", ",web", ",web,x", "5,", "5,,"), "would be the label app"},
		{nodes, replace(vms, "App", "Status"), `"web", in the column "Status", is none of running, stopped, pending`},
		{nodes, replace(vms, "pve02", "pve2"), `is not in the table of nodes (did you mean "pve02"?)`},
		{replace(nodes, "pve02", "pve02.east"), replace(vms, "pve02", "pve02.west"), "is not in the table of nodes"},
		{nodes, replace(vms, "pve02", ""), "give the VM a host"},
		{nodes, replace(vms, "007", "web-01"), "is also in 2, line 2"},
		{nodes, replace(vms, "007", ""), `line 3: the column "Name" is empty`},
		{nodes, replace(vms, "007", "\"a\nb\""), "has a line break"},
		{nodes, replace(vms, "web-01", `"web-01`), "2: line 2: extraneous or missing \" in quoted-field"},
		{nodes, replace(vms, "Name,Host", "VM,Site"), "none names their host"},
		{nodes, replace(vms, "Host", "Site"), "two tables are needed"},
		{nodes, headerOf(vms), "no row below this header"},
		{nodes, replace(vms, "007", "caf\xe9"), `2: it is not text in UTF-8: save it as "CSV UTF-8"`},
		{nodes, "┌────┬──────┐\n│ id │ type │\n", "--output-format json"},
		{nodes, " \n", "2: it is empty"},
		{nodes, "Dear colleague,\n", "it has no header"},
		{nodes, `[{"type":"node"}]`, "give it alone"},
		{nodes, "PK\x03\x04 cut short", "cannot be read as a workbook"},
		{replace(nodes, "Rack", "Sockets", ",a", ",2", ",b", ",2"), vms, "may be for each socket or for all"},
		{"Host,Cores,Threads,RAM GB\npve01,16,2,512\n", vms, `"2", in the column "Threads", is less than "Cores"`},
		{"Host,CPUs,Cores per CPU,RAM GB\npve01,2,16,512\n", vms, `"2", in the column "CPUs", is less than "Cores per CPU"`},
		{"Host,CPU,,Memory (GB),\n,Used,Total,Used,Total\npve01,3,64,100,512\n", vms, "1, line 2: the header goes on in this row"},
		{nodes, replace(vms, "vCPUs", "CPU (%)"), "has no column for CPUs"},
		{replace(nodes, "Rack", "State", ",a", ",off", ",b", ","), vms, "is off, so no VM can run on it"},
	} {
		_, err := load(test.nodes, test.vms)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestOtherNumbersSettleWhatAMarkMeans(t *testing.T) {
	for want, table := range map[int64]string{
		cluster.TiB:        replace(nodes, ",", ";", "1024", "1.024", "256", "255,5"),
		1049 * cluster.MiB: replace(nodes, "1024", "1.024", "256", "255.5"),
	} {
		assert.Equal(t, want, mustLoad(t, table, vms).Nodes[0].Capacity.Mem)
	}
}

func TestTotalsAreLeftOut(t *testing.T) {
	for _, test := range [][2]string{
		{"Total,96,1280,", "Total VMs:,,5,9.5,"},
		{"Summe,,,", "2,Total,5,9.5,"},
		{",96,1280,", ",pve02 Total,1,1.5,"},
	} {
		c := mustLoad(t, nodes+test[0], vms+test[1])
		assert.Equal(t, []string{"1, line 4 is left out: it is a total.", "2, line 4 is left out: it is a total."}, c.Notes)
		assert.Equal(t, lab.Nodes, c.Nodes)
		assert.Equal(t, lab.VMs, c.VMs)
	}
	c := mustLoad(t, nodes+"All,96,1280,", vms+"sum,pve01,1,1,")
	assert.Len(t, c.VMs, 3)
	assert.Equal(t, []string{
		"1, line 4 is taken for a node, though it is as large as all above it. If it is a total, name it Total.",
		"2, line 4 is taken for a VM, since it is not the sum of its host's. If it is a total, empty its host.",
	}, c.Notes)

	c = mustLoad(t, nodes, replace(vms, "007", "Subtotal,pve01,4,8,\n007")+"Total pve02,pve02,1,1.5,")
	assert.Equal(t, lab.VMs, c.VMs, "each host has a total of its own")
	c = mustLoad(t, nodes, vms+"Total Backup,pve01,4,8,\nweb-02,pve01,4,8,")
	assert.Len(t, c.VMs, 4, "and it comes last")
}

func TestAShareIsALabelAndASecretIsLeftOut(t *testing.T) {
	c := mustLoad(t, nodes, "Name,Host,CPU %,Cores,Memory (GB),Memory %,Root password,ipmi_pw,Bypass\nweb,pve01,35,4,8,50,hunter2,hunter2,no\n")
	assert.Equal(t, []cluster.VM{{
		Name: "web", Node: "pve01", Size: lab.VMs[0].Size, Labels: map[string]string{"cpu-percent": "35", "memory-percent": "50", "bypass": "no"},
	}}, c.VMs)
	assert.Contains(t, c.Notes, `2: the column "Root password" is left out, since it may hold secrets.`)
}

func TestATableOfNodesMaySeemToHaveAHost(t *testing.T) {
	for column, label := range map[string]string{"Hypervisor": "hypervisor", "Hostname": "hostname"} {
		for _, files := range [][]string{{replace(nodes, "Rack", column), vms}, {vms, replace(nodes, "Rack", column)}} {
			c := mustLoad(t, files...)
			assert.Equal(t, cluster.Node{Name: "pve01", Capacity: lab.Nodes[0].Capacity, Labels: map[string]string{label: "a"}}, c.Nodes[0])
			assert.Equal(t, lab.VMs, c.VMs)
		}
	}
}

func TestStatesPinsAndTemplates(t *testing.T) {
	c := mustLoad(t,
		"Host,CPUs,Cores,Threads,RAM GB,Status,Cluster\na,2,16,32,64,Online,x\nb,2,16,32,64,down,y\nc,2,16,32,64,In Maintenance,y\n",
		",VM,Hostname,Node,CPU,mem_mb,Power State,Pinned,Template\n"+
			"0,w,w.lab,a,1,512,poweredOn,yes,\n1,x,,,1,512,Shut off,,FALSE\n2,y,,,1,512,pending,,\n3,z,,a,,,,,TRUE\n")
	assert.Equal(t, int64(32), c.Nodes[0].Capacity.CPU)
	assert.Equal(t, []cluster.NodeState{cluster.Up, cluster.Unreachable, cluster.Maintenance}, []cluster.NodeState{c.Nodes[0].State, c.Nodes[1].State, c.Nodes[2].State})
	size := cluster.Size{CPU: 1, Mem: 512 * cluster.MiB}
	assert.Equal(t, []cluster.VM{
		{Name: "w", Node: "a", Size: size, Pinned: true, Labels: map[string]string{"hostname": "w.lab"}},
		{Name: "x", Size: size, State: cluster.Stopped},
		{Name: "y", Size: size, State: cluster.Pending},
	}, c.VMs)
	assert.Equal(t, []string{
		"2: column 1 is left out, since it has no name.",
		"The label cluster binds nothing: VMs may move between clusters unless fence rules are added.",
		"Templates are left out, since they never run: 1.",
	}, c.Notes)
}

func TestJSONNeedsAPlatformToReadIt(t *testing.T) {
	_, err := load(`[{"type":"node"}]`)
	require.EqualError(t, err, "1: it is JSON, and this build of reseat has no platform that reads it")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAFileHasALimit(t *testing.T) {
	_, err := importer.ReadFile("x", endless{})
	require.EqualError(t, err, "it is over the limit of 256MiB")
}

func FuzzImport(f *testing.F) {
	f.Add(nodes, vms)
	f.Add(vHost, vInfo)
	f.Add(nodes+"Total,96,1280,", replace(vms, ",", ";", ".", ","))
	f.Fuzz(func(t *testing.T, first, second string) {
		if c, err := load(first, second); err == nil {
			require.NoError(t, c.Validate())
		}
	})
}
