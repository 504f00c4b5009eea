package cluster_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/cluster"
)

const everyKey = `reseat: 1
notes:
  - "two templates were left out"
resources:
  cpu: {overcommit: 2.5}
  mem: {reserve: 8GiB}
  gpu: {}
  ssd: {unit: bytes, reserve: 1TiB}
migration: {bandwidth: 25Gbit/s, perNode: 3, total: 9}
quorum: 2
nodes:
  pve01: {cpu: 64, mem: 512GiB, gpu: 2, ssd: 4TiB, labels: {disk: ssd, rack: a}}
  "007": {cpu: 64, mem: 512GiB, state: cordoned, labels: {rack: "1.10"}}
vms:
  web-01: {node: pve01, cpu: 4, mem: 1536MiB, movingTo: "007", usage: {cpu: 1.5, mem: 1GiB}, labels: {app: web}}
  "db é": {node: "007", cpu: 8, mem: 64GiB, gpu: 1, pinned: {why: "it has a GPU"}, localDisk: 100GiB, restarts: true, id: "vm:100"}
  "no": {cpu: 2, mem: 4GiB, state: pending, pinned: true}
rules:
  - {spread: app=web, across: rack, max: 2, name: "HA rule"}
  - {gather: [web-01, "db é"], weight: 5}
  - {fence: web-*, nodes: disk=ssd}
  - {"maxOnline": ["007", "pve01"], "amount": 2}
`

func TestReadsEveryKey(t *testing.T) {
	const gib = cluster.GiB
	assert.Equal(t, &cluster.Cluster{
		Notes: []string{"two templates were left out"},
		Resources: map[string]cluster.Resource{
			"cpu": {Overcommit: 2.5}, "mem": {Reserve: 8 * gib}, "gpu": {}, "ssd": {Bytes: true, Reserve: cluster.TiB},
		},
		Migration: cluster.Migration{Bandwidth: 25e9, PerNode: 3, Total: 9},
		Quorum:    2,
		Nodes: []cluster.Node{
			{
				Name: "pve01", Labels: map[string]string{"rack": "a", "disk": "ssd"},
				Capacity: cluster.Size{CPU: 64, Mem: 512 * gib, Other: map[string]int64{"gpu": 2, "ssd": 4 * cluster.TiB}},
			},
			{Name: "007", State: cluster.Cordoned, Capacity: cluster.Size{CPU: 64, Mem: 512 * gib}, Labels: map[string]string{"rack": "1.10"}},
		},
		VMs: []cluster.VM{
			{
				Name: "web-01", Node: "pve01", MovingTo: "007", Size: cluster.Size{CPU: 4, Mem: 3 * gib / 2},
				Usage: map[string]float64{"cpu": 1.5, "mem": 1 << 30}, Labels: map[string]string{"app": "web"},
			},
			{
				Name: "db é", ID: "vm:100", Node: "007", Size: cluster.Size{CPU: 8, Mem: 64 * gib, Other: map[string]int64{"gpu": 1}},
				Pinned: true, PinReason: "it has a GPU", LocalDisk: 100 * gib, Restarts: true,
			},
			{Name: "no", State: cluster.Pending, Pinned: true, Size: cluster.Size{CPU: 2, Mem: 4 * gib}},
		},
		Rules: []cluster.Rule{
			{Kind: cluster.Spread, VMs: cluster.Selection{"app=web"}, Across: "rack", Max: 2, Name: "HA rule", Line: 19},
			{Kind: cluster.Gather, VMs: cluster.Selection{"web-01", "db é"}, Weight: 5, Line: 20},
			{Kind: cluster.Fence, VMs: cluster.Selection{"web-*"}, Nodes: cluster.Selection{"disk=ssd"}, Line: 21},
			{Kind: "maxOnline", Fields: []byte(`{"maxOnline":["007","pve01"],"amount":2}`), Line: 22},
		},
	}, clusterOf(t, everyKey))
}

func written(t testing.TB, c *cluster.Cluster) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, cluster.Write(&text, c))
	return text.String()
}

func TestReadsTheSameHoweverItIsSavedOrTyped(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	require.NoError(t, err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, everyKey)
	require.NoError(t, zipper.Close())

	for name, text := range map[string]string{
		"as written":     everyKey,
		"CRLF":           strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(everyKey, "\n", "\r"),
		"BOM":            "\ufeff" + everyKey,
		"UTF-16":         utf16,
		"gzip":           zipped.String(),
		"no quotes":      strings.ReplaceAll(everyKey, `"`, ""),
		"single quotes":  strings.ReplaceAll(everyKey, `"`, "'"),
		"document marks": "# a cluster\n---\n" + everyKey + "...\n---\n",
		"other units":    edited(t, everyKey, "8GiB", "8 gb", "512GiB", "0.5T", "1536MiB", "1.5Gi", "25Gbit/s", "25 Gbps", "cpu: 64", "cpu: 064", "cpu: 4,", `cpu: "4",`),
		"other words":    edited(t, everyKey, "restarts: true", "restarts: Yes", "cordoned", "Cordoned", "gpu: {}", "gpu:"),
		"other order": edited(t, everyKey, "quorum: 2\n", "", "{fence: web-*, nodes: disk=ssd}", "nodes: disk=ssd\n    fence: web-*") +
			"quorum: 2\n",
		"anchors": "x-big: &big {cpu: 64, mem: 1GiB}\n" +
			edited(t, everyKey, "pve01: {cpu: 64,", "&n pve01: {<<: *big,", "node: pve01", "node: *n ", `"007": {cpu: 64,`, `"007": {<<: [*big],`),
	} {
		assert.Equal(t, everyKey, written(t, clusterOf(t, text)), name)
	}
}

func TestAnyNameSurvivesWriting(t *testing.T) {
	c := &cluster.Cluster{Resources: map[string]cluster.Resource{"cpu": {Overcommit: 4}, "mem": {}}}
	for _, name := range []string{"null", "~", "1e3", "0x10", "a: b", "#x", "*", "<<", " a ", "a\nb", "\x1b[2J", "'", `"\`, "😀", "a,b", "-", "\u2028", "\x7f"} {
		c.Nodes = append(c.Nodes, cluster.Node{Name: name, Labels: map[string]string{name: name}})
		c.VMs = append(c.VMs, cluster.VM{Name: name, Node: name})
	}
	assert.Equal(t, c, clusterOf(t, written(t, c)))
}

func TestReadsJSONAsEncodersWriteIt(t *testing.T) {
	c := clusterOf(t, "{\n\t"+`"nodes":{"a\/b \\/ \u00e9 \ud83d\ude00":{"cpu":8.0,"mem":"1G"}}}`)
	assert.Equal(t, []cluster.Node{{Name: `a/b \/ é 😀`, Capacity: cluster.Size{CPU: 8, Mem: cluster.GiB}}}, c.Nodes)
}

const small = `nodes:
  pve01: {cpu: 8, mem: 32GiB, labels: {rack: a}}
  pve02: {cpu: 8, mem: 32GiB}
vms:
  web-01: {node: pve01, cpu: 2, mem: 4GiB, labels: {app: web}}
  web-02: {node: pve02, cpu: 2, mem: 4GiB}
rules:
  - {spread: web-*}
`

func TestFaultsGiveTheLineAndTheCause(t *testing.T) {
	for _, c := range []struct{ old, fresh, want string }{
		{"vms:", "vm:", `line 4: unknown key "vm" (did you mean "vms"?)`},
		{"nodes:", "reseat: 2\nfuture: 1\nnodes:", "line 1: the file has format 2, and this reseat reads format 1"},
		{"mem: 4GiB", "mem: 4096", "line 5: mem: 4096 needs a unit, as in 4096MiB or 4096GiB"},
		{"mem: 4GiB", "mem: 4GHz", `line 5: mem: the unit of "4GHz" is none of`},
		{"mem: 4GiB", `mem: "1,5GiB"`, `line 5: mem: "1,5GiB" is not a size`},
		{"mem: 4GiB", "mem: -4GiB", `line 5: mem: "-4GiB" is not a size`},
		{"mem: 4GiB", "mem: 9999PiB", "line 5: mem: 9999PiB is over the limit"},
		{", mem: 4GiB", "", `line 5: web-01: the key "mem" is missing`},
		{"cpu: 2", "cpu: 1.5", `line 5: cpu: expected a whole number from 0 to 1000000000, found "1.5"`},
		{"cpu: 2", "cpu: .nan", "line 5: cpu: expected a whole number"},
		{"cpu: 2", "cpu: NaN", "line 5: cpu: expected a whole number"},
		{"cpu: 2", "cpu:2", `line 5: unknown key "cpu:2": write "cpu" with a colon and a space after it`},
		{"cpu: 2", "cpu: 2, cpu: 3", `line 5: "cpu" is here twice`},
		{"cpu: 2", "cpu: 2, pined: true", `line 5: unknown key "pined" (did you mean "pinned"?)`},
		{"cpu: 2", "cpu: 2, pinned: flase", `line 5: pinned: expected true or false, found "flase"`},
		{"cpu: 2", "cpu: 2, gpu: 1", `line 5: unknown key "gpu": declare it under resources`},
		{"mem: 4GiB", "memory: 4GiB", `line 5: unknown key "memory" (did you mean "mem"?)`},
		{"node: pve02", "host: pve02", `line 6: unknown key "host" (did you mean "node"?)`},
		{"{rack: a}", "{rack:a}", `line 2: the label "rack:a" has no value: write a space after the colon`},
		{"  web-02", "   web-02", "line 6: did not find expected key; is this line indented"},
		{"  web-02", " web-02", "line 6: did not find expected key; is this line indented"},
		{"  web-02", strings.Repeat("  more: {cpu: 1}\n", 1000) + "   web-02", "line 1006: did not find expected key"},
		{"web-*}", "web-*}\n  - {gather: web-*}\n  ban: web-*", "line 10: did not find expected '-'"},
		{"{app: web}}", "{app: web}", "line 5: did not find expected ',' or '}'"},
		{"web-02:", "web-01:", `line 6: "web-01" is here twice: the first is on line 5`},
		{"node: pve02", "node: pve2", `line 6: VM "web-02": there is no node "pve2" (did you mean "pve02"?)`},
		{"node: pve02, ", "", `line 6: VM "web-02": it needs a node`},
		{"node: pve02", "node: pve02, movingTo: pve02", "line 6: VM \"web-02\": it is moving to pve02, where it is already"},
		{"32GiB}", "32GiB, state: off}", `line 6: VM "web-02": it cannot run on pve02, which is off`},
		{"32GiB}", "32GiB, state: cordon}", `line 3: state: unknown state "cordon" (did you mean "cordoned"?)`},
		{"{rack: a}", "[rack=a]", "line 2: labels: expected a map of keys and values, found a list"},
		{"  pve02", "\tpve02", "line 3: YAML is indented with spaces"},
		{"nodes:", "```yaml\nnodes:", "line 1: this line is a fence of Markdown"},
		{"pve02: ", "pve02:\u00a0", "line 3: this line has a no-break space"},
		{"web-02:", "w\xe9b:", "line 6: the file must be UTF-8"},
		{"vms:", "---\nvms:", "line 4: a second document starts here"},
		{"web-*", "*-01", `line 8: unknown anchor '-01' referenced; a glob that starts with * needs quotes`},
		{"web-*", "wbe-*", `line 8: no VM matches "wbe-*" (did you mean "web-*"?)`},
		{"web-*", "[web-01, web-3]", `line 8: there is no VM "web-3" (did you mean "web-01"?)`},
		{"web-*", "app=wep", `line 8: no VM has app=wep (did you mean "web"?)`},
		{"web-*", "ap=web", `line 8: no VM has the label "ap" (did you mean "app"?)`},
		{"web-*", "[]", "line 8: spread: expected a name, a glob, label=value or a list of those, found an empty list"},
		{"web-*", "web-*, across: rak", `line 8: no node has the label "rak" (did you mean "rack"?)`},
		{"web-*", "web-*, nodes: pve01", `line 8: unknown key "nodes"`},
		{"web-*", "web-*, weight: 0", "line 8: weight: expected a whole number from 1"},
		{"spread", "sprad", `line 8: unknown rule "sprad" (did you mean "spread"?)`},
		{"spread", "ban", `line 8: the key "nodes" is missing`},
		{"spread: web-*", "maxOnline: pve*", `line 8: the key "amount" is missing`},
		{"spread: web-*", "lonely: web-*, contnuous: true", `line 8: unknown key "contnuous" (did you mean "continuous"?)`},
		{"spread: web-*", "root: wb-01", `line 8: there is no VM "wb-01" (did you mean "web-01"?)`},
		{"spread: web-*", "resourceCapacity: pve01, rc: ram, amount: 1GiB", "line 8: resourceCapacity"},
		{"spread: web-*", "resourceCapacity: pve01, rc: mem, amount: 16", "line 8: an amount of mem needs a unit"},
		{"spread: web-*", "resourceCapacity: pve01, rc: cpu, amount: 16GiB", "line 8: an amount of cpu has no unit"},
		{small, "# nothing\n", "the file is empty"},
		{small, "vms: {}", "the cluster has no nodes"},
		{small, "[1, 2]", "line 1: expected a map"},
		{small, "nodes: &a {n: *a}", "nested deeper than the limit"},
	} {
		read, err := parseFile(edited(t, small, c.old, c.fresh))
		if err == nil {
			_, err = cluster.Status(t.Context(), read, cluster.Options{})
		}
		require.ErrorContains(t, err, c.want, c.fresh)
		assert.ErrorAs(t, err, new(*cluster.Error), c.fresh)
	}
}

func TestAliasesCountAsWhatTheyStandFor(t *testing.T) {
	text := "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	_, err := parseFile(text)
	assert.ErrorContains(t, err, "over the limit of 10000000 values")
}

func TestAFilePastALimitIsNotParsed(t *testing.T) {
	_, err := parseFile(strings.Repeat("a:\n", 5_000_001))
	require.EqualError(t, err, "the file is over the limit of 10000000 values, with its aliases spelt out")
	_, err = parseFile(strings.Repeat("#", 64<<20+1))
	assert.EqualError(t, err, "the file is over the limit of 64 MiB")
}

func TestOverAddsTheFileToALiveCluster(t *testing.T) {
	live := clusterOf(t, small)
	f, err := cluster.Read(strings.NewReader(`
resources: {mem: {reserve: 1GiB}}
nodes:
  pve*: {labels: {room: east}}
  pve02: {state: cordoned}
vms:
  app=web: {pinned: true}
  gone: {pinned: true}
  fresh: {cpu: 1, mem: 1GiB, state: pending}
rules:
  - {spread: [web-01, old-*]}
`))
	require.NoError(t, err)
	c, err := f.Over(live)
	require.NoError(t, err)
	assert.Equal(t, clusterOf(t, small), live)
	assert.Equal(t, map[string]string{"rack": "a", "room": "east"}, c.Nodes[0].Labels)
	assert.Equal(t, cluster.Cordoned, c.Nodes[1].State)
	require.Len(t, c.VMs, 3)
	assert.Equal(t, []bool{true, false}, []bool{c.VMs[0].Pinned, c.VMs[1].Pinned})

	report, err := cluster.Status(t.Context(), c, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		`line 8: there is no VM "gone"`,
		`in the rule {spread: [web-01, old-*]} (line 11), no VM matches "old-*"`,
	}, report.Notes)
}

// FuzzRead holds that any file is refused, or can be reported on, edited and written.
func FuzzRead(f *testing.F) {
	f.Add(small)
	f.Add(everyKey)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := cluster.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		c, err := file.Cluster()
		if err != nil {
			return
		}
		if _, err := cluster.Status(t.Context(), c, cluster.Options{}); err != nil {
			return
		}
		once := written(t, c)
		require.Equal(t, once, written(t, clusterOf(t, once)))
		var after strings.Builder
		if file.WriteAfter(&after, c.After(nil)) == nil {
			require.Equal(t, written(t, c.After(nil)), written(t, clusterOf(t, after.String())))
		}
	})
}
