package proxmox

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

const listing = `[
{"id":"node/a","type":"node","node":"a","status":"online","maxcpu":16,"maxmem":68719476736,"cpu":0.1},
{"id":"node/b","type":"node","node":"b","status":"online","maxcpu":16,"maxmem":68719476736},
{"id":"node/c","type":"node","node":"c","status":"offline"},
{"id":"node/d","type":"node","node":"d","status":"online","maxcpu":16,"maxmem":68719476736,"hastate":"maintenance"},
{"id":"qemu/100","type":"qemu","vmid":100,"name":1234,"node":"a","status":"running","maxcpu":4,"cpu":0.5,"maxmem":"8589934592","mem":1073741824,"template":0,"tags":"plb_pin_a"},
{"id":"qemu/101","type":"qemu","vmid":101,"node":"b","status":"unknown"},
{"id":"qemu/102","type":"qemu","vmid":102,"name":"paused","node":"a","status":"paused","maxcpu":1,"maxmem":1073741824,"lock":"backup"},
{"id":"qemu/103","type":"qemu","vmid":103,"name":"base","node":"a","status":"stopped","template":1.0},
{"id":"lxc/104","type":"lxc","vmid":104,"name":"dns","node":"a","status":"running","maxcpu":1,"maxmem":536870912},
{"id":"storage/a/local","type":"storage","storage":"local","node":"a","status":"available"},
{"id":"/pool/shop","type":"pool","pool":"shop"},
{"id":"future/1","type":"future"}
]`

func TestReadResources(t *testing.T) {
	for _, content := range []string{listing, `{"data":` + listing + "}\n"} {
		c, err := ReadResources(strings.NewReader(content), false)
		require.NoError(t, err)
		assert.Equal(t, []cluster.NodeState{cluster.Up, cluster.Cordoned, cluster.Unreachable, cluster.Maintenance}, statesOf(c))
		assert.Equal(t, 3, c.Quorum)
		assert.Len(t, c.VMs, 4)
		assert.Equal(t, cluster.Size{CPU: 4, Mem: 8 * cluster.GiB}, vmNamed(t, c, "1234").Size)
		assert.Equal(t, map[string]float64{"cpu": 2, "mem": 1 << 30}, vmNamed(t, c, "1234").Usage)
		assert.Equal(t, map[string]string{
			"guest@101": "its size is unknown", "paused": "it is locked (backup)",
			"dns": "a container must restart to move, which restartContainers allows",
		}, pinsOf(c))
		assert.Equal(t, []string{"fence 1234 a: tag plb_pin_a"}, rulesOf(c))
	}
}

func TestReadResourcesRefusesWhatIsNotTheWholeList(t *testing.T) {
	for content, want := range map[string]string{
		listing[:300]:                                           "cut short",
		listing + listing:                                       "something follows",
		`{"model":{}}`:                                          "not the list",
		`[{"type":"qemu","vmid":100}]`:                          "without --type",
		`[{"type":"node","maxmem":"big"}]`:                      `"big" is not an amount`,
		`[{"type":"node","node":"a","status":"online"}]`:        "lacks Sys.Audit",
		strings.Replace(listing, `"vmid":101`, `"vmid":100`, 1): "is not its own",
		strings.Replace(listing, `101,"node":"b"`, `101,"node":"absent"`, 1): "which the list lacks",
	} {
		_, err := ReadResources(strings.NewReader(content), false)
		require.ErrorContains(t, err, want)
	}
}
