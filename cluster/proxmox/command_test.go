package proxmox_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/cluster/proxmox"
	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"reseat": func() { cli.Main(proxmox.Plugin()) }})
}

// operator runs the command on a simulated cluster, whose file is cluster.yaml.
type operator struct {
	*testing.T
	server *sim.Server
	dir    string
}

// shop has on pve1 a guest of each kind that can move.
func shop() *sim.World {
	w := &sim.World{
		Storages: []*sim.Storage{{Name: "ceph", Type: "rbd", Shared: true}, {Name: "local-lvm", Type: "lvmthin", Free: map[string]int64{"pve2": 10 * sim.GiB}}},
		Guests: []*sim.Guest{
			{ID: 100, Name: "web", Node: "pve1", HA: &sim.Service{}},
			{ID: 101, Name: "web", Node: "pve2", HA: &sim.Service{}},
			{ID: 102, Name: "db", Node: "pve1", Config: sim.Object{"scsi0": "local-lvm:vm-102-disk-0,size=100G"}},
			{ID: 103, Name: "dns", Node: "pve1", Container: true},
			{ID: 104, Name: "app", Node: "pve1", HA: &sim.Service{}},
			{ID: 105, Name: "cache", Node: "pve1", HA: &sim.Service{}},
			{ID: 106, Name: "old", Node: "pve1", Stopped: true},
		},
		Rules: []sim.Object{
			{"rule": "apart", "type": "resource-affinity", "affinity": "negative", "resources": "vm:100,vm:101"},
			{"rule": "close", "type": "resource-affinity", "affinity": "positive", "resources": "vm:104,vm:105"},
		},
		HADelay: 3, WorkerDelay: 3,
	}
	for _, name := range []string{"pve1", "pve2", "pve3"} {
		w.Nodes = append(w.Nodes, &sim.Node{Name: name, CPUs: 16, Mem: 66 * sim.GiB})
	}
	for _, g := range w.Guests {
		g.CPUs, g.Mem, g.MemHost = 2, 8*sim.GiB, 4*sim.GiB
	}
	return w
}

// newOperator takes further settings of the source, and then further keys of the file.
func newOperator(t *testing.T, w *sim.World, more string) operator {
	t.Parallel()
	o := operator{t, sim.Start(t, w), t.TempDir()}
	file := fmt.Sprintf("source:\n  proxmox:\n    url: %s\n    ca: ca.pem\n%s\n", o.server.URL, more)
	require.NoError(t, os.WriteFile(filepath.Join(o.dir, "cluster.yaml"), []byte(file), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(o.dir, "ca.pem"), o.server.CA(), 0o600))
	t.Cleanup(func() {
		files, err := filepath.Glob(filepath.Join(o.dir, "*"))
		require.NoError(t, err)
		for _, path := range files {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.NotContains(t, string(content), sim.Secret, path)
		}
	})
	return o
}

const restarts = "    restartContainers: true\n"

func (o operator) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(o.Context(), "reseat", strings.Fields(line)...)
	cmd.Dir, cmd.Env = o.dir, append(os.Environ(), proxmox.TokenVariable+"="+sim.Token, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// run demands an exit code, and returns all that was printed.
func (o operator) run(code int, line string) string {
	o.Helper()
	cmd := o.command(line)
	output, err := cmd.CombinedOutput()
	require.NotNil(o, cmd.ProcessState, err)
	o.Logf("$ reseat %s\n%s", line, output)
	require.Equal(o, code, cmd.ProcessState.ExitCode())
	require.NotContains(o, string(output), sim.Secret)
	return string(output)
}

// runningOn returns the guests that run on each node once all has settled, and the migrations that have begun.
func (o operator) runningOn() (guests map[string][]int, migrations []string) {
	guests = map[string][]int{}
	o.server.With(func(w *sim.World) {
		w.Settle()
		migrations = w.Migrations
		for _, g := range w.Guests {
			if !g.Stopped {
				guests[g.Node] = append(guests[g.Node], g.ID)
			}
		}
	})
	return guests, migrations
}

func (o operator) requireDrained() {
	o.Helper()
	guests, migrations := o.runningOn()
	require.Empty(o, guests["pve1"])
	assert.Subset(o, guests["pve3"], []int{100, 102}, "pve2 has a rival of the first, and no room for the disk of the second")
	assert.Len(o, migrations, 5, "each guest moves once")
}

func TestStatusDrainAndApply(t *testing.T) {
	o := newOperator(t, shop(), restarts)
	assert.Regexp(t, `pve1 .* 6[23]%`, o.run(0, "status cluster.yaml"), "five guests of 8 GiB, on 66 GiB less the reserve")
	assert.Regexp(t, `web@100 .*pve1 .*pve3`, o.run(0, "drain cluster.yaml pve1 --output plan.json --record record.json"))
	o.run(1, "apply cluster.yaml plan.json")
	require.Zero(t, o.server.Counts().Writes, "nobody has said yes")

	o.run(0, "apply cluster.yaml plan.json --yes")
	o.requireDrained()
	writes := o.server.Counts().Writes
	o.run(0, "apply cluster.yaml plan.json --yes")
	assert.Equal(t, writes, o.server.Counts().Writes)
}

func TestADrainSaysWhatCannotLeave(t *testing.T) {
	w := shop()
	w.Guest(102).Config["hostpci0"] = "0000:01:00"
	refusal := newOperator(t, w, "").run(3, "drain cluster.yaml pve1")
	assert.Contains(t, refusal, "hostpci0 is a PCI device")
	assert.Contains(t, refusal, "restartContainers")
}

func TestAPlanGoesStale(t *testing.T) {
	for want, change := range map[string]func(*sim.World){
		"vm:900": func(w *sim.World) { w.Guest(102).ID = 900 },
		"backup": func(w *sim.World) { w.Guest(102).Lock = "backup" },
		"pve3":   func(w *sim.World) { w.Node("pve3").Offline = true },
	} {
		t.Run(want, func(t *testing.T) {
			o := newOperator(t, shop(), restarts)
			o.run(0, "drain cluster.yaml pve1 --output plan.json")
			o.server.With(change)
			assert.Contains(t, o.run(3, "apply cluster.yaml plan.json --yes"), want)
			assert.Zero(t, o.server.Counts().Writes)
		})
	}
}

func TestAFailedMigrationStopsTheRun(t *testing.T) {
	w := shop()
	w.Guest(100).Fault = "online migrate failure"
	o := newOperator(t, w, restarts)
	o.run(0, "drain cluster.yaml pve1 --output plan.json")
	assert.Contains(t, o.run(5, "apply cluster.yaml plan.json --yes"), "online migrate failure")
	o.server.With(func(w *sim.World) {
		w.Settle()
		w.Guest(100).Fault = ""
	})
	o.run(0, "apply cluster.yaml plan.json --yes")
	guests, _ := o.runningOn()
	assert.Empty(t, guests["pve1"])
}

// killAfterRequest kills apply once the API has taken the request to migrate one of some guests.
func (o operator) killAfterRequest(ids ...int) {
	cmd := o.command("apply cluster.yaml plan.json --yes")
	taken, killed := make(chan struct{}), make(chan struct{})
	take := sync.OnceFunc(func() { close(taken) })
	o.server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		api.ServeHTTP(w, r)
		for _, id := range ids {
			if strings.HasSuffix(r.URL.Path, fmt.Sprintf("/%d/migrate", id)) {
				o.server.With(func(w *sim.World) { w.Held = true })
				take()
				<-killed
			}
		}
	})
	defer close(killed)
	require.NoError(o, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		require.FailNow(o, "apply ended before it was killed", err)
	case <-taken:
		require.NoError(o, cmd.Process.Kill())
		<-exited
	}
}

// releaseAfter lets held migrations go on after that many more requests.
func (o operator) releaseAfter(requests int) {
	due := o.server.Counts().Requests + requests
	o.server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if o.server.Counts().Requests > due {
			o.server.With(func(w *sim.World) { w.Held = false })
		}
		api.ServeHTTP(w, r)
	})
}

func TestAKilledApplyResumes(t *testing.T) {
	for name, ids := range map[string][]int{"a VM": {102}, "a VM of HA": {100}, "a container": {103}, "companions": {104, 105}} {
		t.Run(name+" that has arrived", func(t *testing.T) {
			o := newOperator(t, shop(), restarts)
			o.run(0, "drain cluster.yaml pve1 --output plan.json")
			o.killAfterRequest(ids...)
			o.server.Intercept(nil)
			o.server.With(func(w *sim.World) {
				w.Held = false
				w.Settle()
			})
			o.run(0, "apply cluster.yaml plan.json --yes")
			o.requireDrained()
		})
		t.Run(name+" that is on its way", func(t *testing.T) {
			o := newOperator(t, shop(), restarts)
			o.run(0, "drain cluster.yaml pve1 --output plan.json")
			o.killAfterRequest(ids...)
			o.releaseAfter(60) // more than one reading of the cluster
			o.run(0, "apply cluster.yaml plan.json --yes")
			o.requireDrained()
		})
	}
}

func TestASnapshotGivesTheSamePlan(t *testing.T) {
	o := newOperator(t, shop(), restarts+"rules:\n  - {ban: dns, nodes: pve2}\n  - {spread: gone-*}")
	assert.Contains(t, o.run(0, "import cluster.yaml --output snapshot.yaml"), "Nodes: 3. VMs: 7, with 6 running and 0 pinned.")
	o.run(0, "drain snapshot.yaml pve1 --output plan.json")
	o.run(0, "apply cluster.yaml plan.json --yes")
	o.requireDrained()
	guests, _ := o.runningOn()
	assert.Contains(t, guests["pve3"], 103)
}

func TestATokenInTheFileIsRefusedAndNotRepeated(t *testing.T) {
	o := newOperator(t, shop(), "")
	file := fmt.Sprintf("source:\n  proxmox: {url: %q, token: %q}\n", o.server.URL, sim.Token)
	cmd := o.command("status -")
	cmd.Stdin = strings.NewReader(file)
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), `"token"`)
	assert.NotContains(t, string(output), sim.Secret)
}

func TestANightlyBalanceKeepsTheFilesRules(t *testing.T) {
	w := shop()
	w.Guest(102).Tags, w.Guest(103).Tags = "home", "home"
	o := newOperator(t, w, restarts+"rules:\n  - {fence: tag.home=yes, nodes: pve1}")
	o.run(0, "balance cluster.yaml --above 80% --output calm.json")
	o.run(0, "apply cluster.yaml calm.json --yes")
	require.Zero(t, o.server.Counts().Writes)

	o.run(0, "balance cluster.yaml --by usage.mem --output plan.json")
	o.run(0, "apply cluster.yaml plan.json --yes")
	guests, _ := o.runningOn()
	assert.Subset(t, guests["pve1"], []int{102, 103})
	assert.LessOrEqual(t, len(guests["pve1"]), 3)
}

func TestRepairEmptiesANodeInMaintenanceOfWhatHADoesNotMove(t *testing.T) {
	w := shop()
	w.Node("pve1").Maintenance = true
	o := newOperator(t, w, restarts)
	o.run(0, "repair cluster.yaml --output plan.json")
	o.run(0, "apply cluster.yaml plan.json --yes")
	_, migrations := o.runningOn()
	assert.Len(t, migrations, 2)
	assert.Contains(t, migrations, "102 pve1>pve3")
}

func TestARollNeedsACommandAndKeepsTheQuorum(t *testing.T) {
	o := newOperator(t, shop(), restarts)
	o.run(0, "roll cluster.yaml --parallel max --output plan.json")
	o.run(1, "apply cluster.yaml plan.json --yes")
	require.Zero(t, o.server.Counts().Writes)
	assert.Equal(t, 3, strings.Count(o.run(0, "apply cluster.yaml plan.json --yes -- reseat --version"), "reseat version"))

	o.server.With(func(w *sim.World) { w.Node("pve2").Offline = true })
	assert.Contains(t, o.run(3, "roll cluster.yaml pve1"), "quorum")
}
