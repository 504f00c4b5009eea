package proxmox

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

func TestReadGivesSizesUsageAndLabels(t *testing.T) {
	for _, release8 := range []bool{false, true} {
		w := world(
			&sim.Guest{Name: "web", CPUs: 4, Mem: 8 * sim.GiB, Busy: 0.25, MemUsed: 2 * sim.GiB, MemHost: 5 * sim.GiB, Tags: "prod;eu", Pool: "shop", HA: &sim.Service{}},
			&sim.Guest{Name: "dns", Node: "b", Container: true, CPUs: 0.5, Mem: sim.GiB, MemUsed: sim.GiB / 2},
			&sim.Guest{Name: "old", Stopped: true},
			&sim.Guest{Name: "web", Template: true},
		)
		w.Release8 = release8
		c := read(t, w, Settings{RestartContainers: true})
		assert.Equal(t, cluster.Node{Name: "a", Capacity: cluster.Size{CPU: 16, Mem: 64 * sim.GiB}}, c.Nodes[0])
		assert.Equal(t, []cluster.VM{
			{
				Name: "web", ID: "vm:100", Node: "a", Size: cluster.Size{CPU: 4, Mem: 8 * sim.GiB},
				Usage:  map[string]float64{"cpu": 1, "mem": 5 * sim.GiB},
				Labels: map[string]string{"type": "vm", "pool": "shop", "ha": "yes", "tag.prod": "yes", "tag.eu": "yes"},
			},
			{
				Name: "dns", ID: "ct:101", Node: "b", Size: cluster.Size{CPU: 1, Mem: sim.GiB}, Restarts: true,
				Usage: map[string]float64{"cpu": 0, "mem": sim.GiB / 2}, Labels: map[string]string{"type": "ct"},
			},
			{Name: "old", ID: "vm:102", Node: "a", State: cluster.Stopped, Size: cluster.Size{CPU: 2, Mem: 4 * sim.GiB}, Labels: map[string]string{"type": "vm"}},
		}, c.VMs)
		assert.Equal(t, []string{"Templates are left out, since they never run: 1."}, c.Notes)
		assert.Empty(t, c.Rules)
	}
}

func TestGuestsThatShareANameGetTheirIDs(t *testing.T) {
	p, _ := connect(t, world(&sim.Guest{Name: "web"}, &sim.Guest{Name: "web", Node: "b", Stopped: true}, &sim.Guest{Name: "db"}), Settings{})
	for range 2 { // with and without an earlier reading of the whole
		c, err := p.Read(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, "vm:100", vmNamed(t, c, "web@100").ID)
		assert.Equal(t, "vm:102", vmNamed(t, c, "db").ID)
	}
}

func TestNarrowRightsAreAnError(t *testing.T) {
	for want, rights := range map[string]sim.Rights{
		"lacks VM.Audit on /vms":            {Without: []string{"VM.Audit"}},
		"lacks Sys.Audit on /,":             {Without: []string{"Sys.Audit"}},
		"lacks Datastore.Audit on /storage": {Without: []string{"Datastore.Audit"}},
		"lacks Sys.Audit on /access":        {NoAccess: []string{"/access"}},
		"or on what is under it":            {NoPropagate: true},
		"a permission on /vms/100 ":         {NoAccess: []string{"/vms/100"}},
		"a permission on /pool/secret ":     {NoAccess: []string{"/pool/secret"}},
		"a permission on /nodes/b ":         {NoAccess: []string{"/nodes/b"}},
		"a permission on /storage/lvm ":     {NoAccess: []string{"/storage/lvm"}},
	} {
		p, server := connect(t, world(&sim.Guest{Pool: "secret"}), Settings{})
		_, err := p.Read(t.Context())
		require.NoError(t, err)
		server.With(func(w *sim.World) { w.Rights = rights })
		_, err = p.Read(t.Context())
		require.ErrorContains(t, err, want)
		_, err = p.Read(t.Context(), "a")
		require.ErrorContains(t, err, want, "a node must not look empty before it is shut down")
	}
}

func TestAnAuditorReadsEverything(t *testing.T) {
	w := world(&sim.Guest{Config: sim.Object{"usb0": "host=1-2"}})
	w.Rights = sim.Rights{Without: []string{"VM.Migrate"}, NoAccess: []string{"/sdn/zones/dmz"}}
	assert.Equal(t, map[string]string{"g0": "usb0 is a USB device of its node"}, pinsOf(read(t, w, Settings{})))
}

func TestStatisticsThatLagOrAreAbsentDoNotCount(t *testing.T) {
	c := read(t, world(
		&sim.Guest{Name: "new", NoStatistics: true},
		&sim.Guest{Name: "started", ReportedStatus: "stopped"},
		&sim.Guest{Name: "stopped", Stopped: true, ReportedStatus: "running"},
		&sim.Guest{Name: "paused", Paused: true, ReportedStatus: "paused"},
		&sim.Guest{Template: true, NoStatistics: true},
	), Settings{})
	require.Len(t, c.VMs, 4)
	assert.Equal(t, cluster.Size{CPU: 2, Mem: 4 * sim.GiB}, vmNamed(t, c, "new").Size)
	assert.Nil(t, vmNamed(t, c, "new").Usage)
	assert.Equal(t, cluster.Running, vmNamed(t, c, "started").State)
	assert.Equal(t, cluster.Stopped, vmNamed(t, c, "stopped").State)
	assert.Equal(t, cluster.Running, vmNamed(t, c, "paused").State)
	assert.True(t, vmNamed(t, c, "paused").Paused)
	assert.Equal(t, map[string]string{"paused": "it is paused"}, pinsOf(c))
}

func TestANodeThatDoesNotAnswerIsUnreachableAndNeverFailed(t *testing.T) {
	w := world(&sim.Guest{Node: "b"}, &sim.Guest{Node: "c"}, &sim.Guest{Config: sim.Object{"scsi0": "ceph:vm-102-disk-0,size=8G", "cpu": "host"}},
		&sim.Guest{Node: "c", HA: &sim.Service{}})
	w.Node("b").Offline, w.Node("c").Silent = true, true
	p, _ := connect(t, w, Settings{})
	c, err := p.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []cluster.NodeState{cluster.Up, cluster.Unreachable, cluster.Unreachable}, statesOf(c))
	assert.Equal(t, map[string]string{"guest@100": "its size is unknown", "g3": "HA restarts it if its node has died"}, pinsOf(c))
	assert.Equal(t, cluster.Running, vmNamed(t, c, "guest@100").State)
	assert.Contains(t, c.Notes[0], "Node b is unreachable")
	assert.Contains(t, c.Notes[1], "Connection timed out")

	c, err = p.Read(t.Context(), "b", "c")
	require.NoError(t, err)
	assert.Equal(t, []cluster.NodeState{cluster.Unreachable, cluster.Unreachable}, statesOf(c))
}

func TestMaintenanceModeIsRead(t *testing.T) {
	for _, release8 := range []bool{false, true} {
		w := world(&sim.Guest{HA: &sim.Service{}}, &sim.Guest{})
		w.Release8, w.Node("a").Maintenance = release8, true
		p, _ := connect(t, w, Settings{})
		c, err := p.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []cluster.NodeState{cluster.Maintenance, cluster.Up, cluster.Up}, statesOf(c))
		assert.Equal(t, map[string]string{"g0": "its node is in maintenance mode, so HA moves it"}, pinsOf(c))
		c, err = p.Read(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, []cluster.NodeState{cluster.Maintenance}, statesOf(c))
	}
}

func TestQuorumHoldsWhicheverNodesStayOn(t *testing.T) {
	for _, test := range []struct {
		votes []int
		want  int
	}{{[]int{1, 1, 1}, 2}, {[]int{1, 1}, 2}, {[]int{1, 1, 1, 1}, 3}, {[]int{3, 1, 1}, 3}, {[]int{2, 2, 1}, 2}} {
		w := world()
		w.Nodes = nil
		for i, votes := range test.votes {
			w.Nodes = append(w.Nodes, &sim.Node{Name: fmt.Sprint("n", i), CPUs: 4, Mem: sim.GiB, Votes: votes})
		}
		assert.Equal(t, test.want, read(t, w, Settings{}).Quorum, test.votes)
	}
	alone := world()
	alone.Nodes, alone.Standalone = alone.Nodes[:1], true
	assert.Equal(t, 1, read(t, alone, Settings{}).Quorum)

	split := world()
	split.NoQuorum = true
	p, _ := connect(t, split, Settings{})
	_, err := p.Read(t.Context())
	require.ErrorContains(t, err, "no quorum")
}

func TestAMigrationUnderWayOccupiesBothNodes(t *testing.T) {
	w := world(&sim.Guest{}, &sim.Guest{Container: true})
	w.Held = true
	w.Migrate(100, "b")
	w.Migrate(101, "c")
	p, _ := connect(t, w, Settings{})
	for _, nodes := range [][]string{nil, {"a"}} {
		c, err := p.Read(t.Context(), nodes...)
		require.NoError(t, err)
		for i, target := range []string{"b", "c"} {
			assert.Equal(t, []any{"a", target, cluster.Running, false}, []any{c.VMs[i].Node, c.VMs[i].MovingTo, c.VMs[i].State, c.VMs[i].Pinned})
		}
	}
}

// before changes the world once, just before the first request whose path has that ending.
func before(server *sim.Server, ending string, change func(*sim.World)) {
	var once sync.Once
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if strings.HasSuffix(r.URL.Path, ending) {
			once.Do(func() { server.With(change) })
		}
		api.ServeHTTP(w, r)
	})
}

func TestAGuestThatMovesWhileTheClusterIsReadIsThereOnce(t *testing.T) {
	for _, nodes := range [][]string{nil, {"a", "b"}} {
		for _, ending := range []string{"/a/qemu", "/a/lxc", "/b/qemu", "/b/lxc"} {
			p, server := connect(t, world(&sim.Guest{}), Settings{})
			_, err := p.Read(t.Context())
			require.NoError(t, err)
			before(server, ending, func(w *sim.World) { w.Guest(100).Node = "b" })
			c, err := p.Read(t.Context(), nodes...)
			require.NoError(t, err)
			require.Len(t, c.VMs, 1)
			assert.Equal(t, int64(4*sim.GiB), c.VMs[0].Size.Mem)
		}
	}
}

func TestAGuestWhoseConfigurationCannotBeReadIsPinned(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{}), Settings{})
	before(server, "/config", func(w *sim.World) { w.Node("a").Silent = true })
	c, err := p.Read(t.Context())
	require.NoError(t, err)
	assert.Contains(t, pinsOf(c)["g0"], "its configuration cannot be read")
}

func TestAFailureToReadRulesIsNotTheirAbsence(t *testing.T) {
	for _, ending := range []string{"/rules", "/groups", "/current", "/replication", "/options", "/pci", "/manager_status"} {
		p, server := connect(t, world(&sim.Guest{}), Settings{})
		server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if strings.HasSuffix(r.URL.Path, ending) {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			api.ServeHTTP(w, r)
		})
		_, err := p.Read(t.Context())
		require.ErrorContains(t, err, ending+": 500")
	}
}

func TestDifferentReleasesAreNoted(t *testing.T) {
	w := world()
	w.Node("b").Version, w.Node("c").Version = "9.2.3", "8.4.1"
	assert.Equal(t, []string{"The nodes run different releases (9.2, 8.4), and a migration to an older one may fail."}, read(t, w, Settings{}).Notes)
}

func largeWorld(nodes, guestsEach int) *sim.World {
	w := world()
	w.Nodes = nil
	for i := range nodes {
		name := fmt.Sprintf("pve%04d", i)
		w.Nodes = append(w.Nodes, &sim.Node{Name: name, CPUs: 64, Mem: 512 * sim.GiB})
		for range guestsEach {
			id := 100 + len(w.Guests)
			g := &sim.Guest{ID: id, Name: fmt.Sprint("vm", id), Node: name, CPUs: 4, Mem: 16 * sim.GiB, Tags: fmt.Sprint("plb_anti_affinity_", id%(nodes*guestsEach/4))}
			g.Config = sim.Object{"scsi0": fmt.Sprintf("ceph:vm-%d-disk-0,size=32G", id), "net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0", "cpu": "host"}
			if id%5 == 0 {
				g.HA = &sim.Service{}
			}
			w.Guests = append(w.Guests, g)
		}
	}
	return w
}

func TestRequestsAreBounded(t *testing.T) {
	const nodes, guests = 50, 1000
	p, server := connect(t, largeWorld(nodes, guests/nodes), Settings{})
	c, err := p.Read(t.Context())
	require.NoError(t, err)
	assert.Len(t, c.VMs, guests)
	whole := server.Counts().Requests
	assert.LessOrEqual(t, whole, 12+4*nodes+guests)

	// Those who share a platform share its limit.
	var readers sync.WaitGroup
	for i := range nodes {
		readers.Go(func() {
			_, err := p.Read(t.Context(), fmt.Sprintf("pve%04d", i))
			assert.NoError(t, err)
		})
	}
	readers.Wait()
	assert.LessOrEqual(t, server.Counts().Requests-whole, 9*nodes)
	assert.LessOrEqual(t, server.Counts().MostAtOnce, maxRequests)
}

func BenchmarkRead(b *testing.B) {
	p, server := connect(b, largeWorld(1000, 20), Settings{})
	for b.Loop() {
		c, err := p.Read(b.Context())
		require.NoError(b, err)
		require.Len(b, c.VMs, 20_000)
	}
	b.ReportMetric(float64(server.Counts().Requests/b.N), "requests/op")
	b.ReportMetric(float64(server.Counts().MostAtOnce), "at-once")
}

func TestAMigrationCountsBeforeItsGuestIsLocked(t *testing.T) {
	for name, start := range map[string]func(*sim.World){
		"in HA's queue":     func(w *sim.World) { w.Queue(100, "b") },
		"with an empty log": func(w *sim.World) { w.Begin(100, "b") },
	} {
		w := managed(1)
		w.Held, w.WorkerDelay = true, 1000
		p, server := connect(t, w, Settings{})
		before(server, "/a/tasks", start)
		c, err := p.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []any{"b", false}, []any{c.VMs[0].MovingTo, c.VMs[0].Pinned}, name)
	}
}

func TestAGuestThatLeavesTheClusterIsPinned(t *testing.T) {
	w := world(&sim.Guest{})
	w.Held = true
	w.Migrate(100, "c")
	w.Nodes = w.Nodes[:2]
	assert.Equal(t, map[string]string{"g0": "it is migrating to c, which is not in this cluster"}, pinsOf(read(t, w, Settings{})))
}

func TestAGuestThatIsNewIsSeenOnItsNode(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{Name: "web"}), Settings{})
	_, err := p.Read(t.Context())
	require.NoError(t, err)
	server.With(func(w *sim.World) { w.Guests = append(w.Guests, &sim.Guest{ID: 200, Name: "web", Node: "b"}) })
	c, err := p.Read(t.Context(), "b")
	require.NoError(t, err)
	assert.Equal(t, cluster.Running, vmNamed(t, c, "web@200").State)
}
