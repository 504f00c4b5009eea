package proxmox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

// world returns the nodes a, b and c with those guests, which by default run on a.
func world(guests ...*sim.Guest) *sim.World {
	w := &sim.World{
		Guests:   guests,
		Storages: []*sim.Storage{{Name: "ceph", Type: "rbd", Shared: true}, {Name: "lvm", Type: "lvmthin"}, {Name: "zfs", Type: "zfspool"}},
		HADelay:  20, WorkerDelay: 20,
	}
	for _, name := range []string{"a", "b", "c"} {
		w.Nodes = append(w.Nodes, &sim.Node{Name: name, CPUs: 16, Mem: 64 * sim.GiB})
	}
	for i, g := range guests {
		g.ID = 100 + i
		if g.Name == "" {
			g.Name = fmt.Sprint("g", i)
		}
		if g.Node == "" {
			g.Node = "a"
		}
		if g.Mem == 0 {
			g.CPUs, g.Mem = 2, 4*sim.GiB
		}
	}
	return w
}

func connect(t testing.TB, w *sim.World, settings Settings) (*Platform, *sim.Server) {
	t.Helper()
	server := sim.Start(t, w)
	settings.URL, settings.Fingerprint = server.URL, server.Fingerprint()
	p, err := New(settings, "", sim.Token)
	require.NoError(t, err)
	p.interval = time.Millisecond
	return p, server
}

func read(t *testing.T, w *sim.World, settings Settings) *cluster.Cluster {
	t.Helper()
	p, server := connect(t, w, settings)
	c, err := p.Read(t.Context())
	require.NoError(t, err)
	require.NoError(t, c.Validate())
	require.Zero(t, server.Counts().Writes, "reading changes nothing")
	return c
}

func vmNamed(t *testing.T, c *cluster.Cluster, name string) cluster.VM {
	t.Helper()
	i := slices.IndexFunc(c.VMs, func(vm cluster.VM) bool { return vm.Name == name })
	require.GreaterOrEqual(t, i, 0, "no VM is named %s", name)
	return c.VMs[i]
}

// rulesOf returns a line for each rule.
func rulesOf(c *cluster.Cluster) []string {
	var lines []string
	for _, r := range c.Rules {
		line := r.Kind + " " + strings.Join(r.VMs, ",")
		if r.Nodes != nil {
			line += " " + strings.Join(r.Nodes, ",")
		}
		if r.Weight != 0 {
			line = "wish " + line
		}
		lines = append(lines, line+strings.Replace(r.Name, "from ", ": ", 1))
	}
	return lines
}

func pinsOf(c *cluster.Cluster) map[string]string {
	pins := map[string]string{}
	for _, vm := range c.VMs {
		if vm.Pinned {
			pins[vm.Name] = vm.PinReason
		}
	}
	return pins
}

func statesOf(c *cluster.Cluster) []cluster.NodeState {
	var states []cluster.NodeState
	for _, n := range c.Nodes {
		states = append(states, n.State)
	}
	return states
}
