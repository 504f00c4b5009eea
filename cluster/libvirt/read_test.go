//go:build linux

package libvirt_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/cluster/libvirt"
	"github.com/reseat-go/reseat/cluster/libvirt/internal/kvmtest"
)

func settingsOf(h *kvmtest.Host) libvirt.Host {
	return libvirt.Host{URI: h.URI(), MigrateURI: "tcp://127.0.0.1"}
}

func platformOf(t *testing.T, hosts ...*kvmtest.Host) *libvirt.Platform {
	t.Helper()
	settings := make(map[string]libvirt.Host)
	for _, h := range hosts {
		settings[h.Name] = settingsOf(h)
	}
	return open(t, settings)
}

func open(t *testing.T, settings map[string]libvirt.Host) *libvirt.Platform {
	t.Helper()
	p, err := libvirt.New(settings, "")
	require.NoError(t, err)
	return p
}

// read returns the cluster, and its VMs by name.
func read(t *testing.T, p *libvirt.Platform, nodes ...string) (*cluster.Cluster, map[string]cluster.VM) {
	t.Helper()
	c, err := p.Read(t.Context(), nodes...)
	require.NoError(t, err)
	vms := make(map[string]cluster.VM)
	for _, vm := range c.VMs {
		vms[vm.Name] = vm
	}
	require.Len(t, vms, len(c.VMs), "names are unique")
	return c, vms
}

func TestRead(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	web := kvmtest.Guest{Name: "web é", UUID: kvmtest.NewUUID()}
	a.Define(web) // as a migration by hand leaves it behind
	running := b.Run(web)
	a.Define(kvmtest.Guest{Name: "cold"})
	require.NoError(t, a.API.DomainSuspend(a.Run(kvmtest.Guest{Name: "paused"})))
	a.Run(kvmtest.Guest{Name: "local", Devices: fmt.Sprintf(
		`<disk type="file"><driver type="raw"/><source file="%s"/><target dev="vda"/></disk>`, a.WriteFile("disk", make([]byte, 1<<20)))})
	definition, err := b.API.DomainGetXMLDesc(running, 0)
	require.NoError(t, err)
	p := platformOf(t, a, b)

	c, vms := read(t, p)

	_, kibibytes, cpus, _, _, _, _, _, err := a.API.NodeGetInfo()
	require.NoError(t, err)
	machine := cluster.Size{CPU: int64(cpus), Mem: int64(kibibytes) << 10}
	assert.Equal(t, []cluster.Node{{Name: "a", Capacity: machine}, {Name: "b", Capacity: machine}}, c.Nodes)
	assert.Empty(t, c.Notes)
	assert.Empty(t, c.Rules)
	assert.Len(t, vms, 4)
	size, usage := cluster.Size{CPU: 1, Mem: 32 << 20}, vms[web.Name].Usage
	assert.Equal(t, cluster.VM{Name: web.Name, ID: web.UUID, Node: "b", Size: size, Usage: usage}, vms[web.Name])
	assert.Greater(t, usage[cluster.Mem], float64(1<<20))
	assert.Contains(t, usage, cluster.CPU)
	assert.Equal(t, cluster.VM{Name: "cold", ID: vms["cold"].ID, Node: "a", State: cluster.Stopped, Size: size}, vms["cold"])

	t.Run("a paused guest keeps its memory", func(t *testing.T) {
		vm := vms["paused"]
		assert.Equal(t, cluster.VM{Name: "paused", ID: vm.ID, Node: "a", Size: size, Usage: vm.Usage, Paused: true, Pinned: true, PinReason: "it is paused"}, vm)
	})
	t.Run("a local disk pins", func(t *testing.T) {
		assert.True(t, vms["local"].Pinned)
		assert.Contains(t, vms["local"].PinReason, "without shared storage")
	})
	t.Run("so does a block device, which libvirt would let go, unless it is said to be shared", func(t *testing.T) {
		raw := a.Run(kvmtest.Guest{Name: "raw", Devices: `<disk type="block"><driver type="raw"/><source dev="/dev/zero"/><target dev="vda"/></disk>`})
		_, vms := read(t, p)
		assert.Contains(t, vms["raw"].PinReason, "its disk /dev/zero may be its host's own")
		_, vms = read(t, open(t, map[string]libvirt.Host{"a": {URI: a.URI(), SharedDevices: []string{"/dev/z*"}}}))
		assert.False(t, vms["raw"].Pinned, vms["raw"].PinReason)
		require.NoError(t, a.API.DomainDestroy(raw))
	})
	t.Run("a file of a storage pool is no block device", func(t *testing.T) {
		_, err := a.API.StoragePoolCreateXML(fmt.Sprintf(`<pool type="dir"><name>images</name><target><path>%s</path></target></pool>`,
			filepath.Dir(a.WriteFile("images/base", make([]byte, 1<<20)))), 0)
		require.NoError(t, err)
		pooled := a.Run(kvmtest.Guest{Name: "pooled",
			Devices: `<disk type="volume"><driver type="raw"/><source pool="images" volume="base"/><target dev="vda"/><readonly/></disk>`})
		_, vms := read(t, p)
		assert.False(t, vms["pooled"].Pinned, vms["pooled"].PinReason)
		require.NoError(t, a.API.DomainDestroy(pooled))
	})
	t.Run("any other refusal pins", func(t *testing.T) {
		_, err := a.API.DomainCreateWithFlags(a.Define(kvmtest.Guest{Name: "fleeting"}), uint32(virt.DomainStartAutodestroy))
		require.NoError(t, err)
		_, vms := read(t, p)
		assert.Equal(t, "domain is marked for auto destroy", vms["fleeting"].PinReason)
	})
	t.Run("a migration is never unsafe", func(t *testing.T) {
		assert.ErrorContains(t, p.Do(t.Context(), migration(t, p, "local", "a", "b"), unheard), "Unsafe migration")
	})
	t.Run("nothing changes", func(t *testing.T) {
		after, err := b.API.DomainGetXMLDesc(running, 0)
		require.NoError(t, err)
		assert.Equal(t, definition, after)
		job, _, err := b.API.DomainGetJobStats(running, 0)
		require.NoError(t, err)
		assert.EqualValues(t, virt.DomainJobNone, job)
	})
	t.Run("one node", func(t *testing.T) {
		c, vms := read(t, p, "b")
		assert.Len(t, c.Nodes, 1)
		assert.Len(t, vms, 1)
		assert.Equal(t, web.UUID, vms[web.Name].ID)
	})
	t.Run("narrow rights are an error", func(t *testing.T) {
		_, err := open(t, map[string]libvirt.Host{"a": settingsOf(a), "b": {URI: b.ReadOnlyURI()}}).Read(t.Context())
		assert.ErrorContains(t, err, "b: the user's rights are too narrow")
	})
	t.Run("a host that does not answer is unreachable", func(t *testing.T) {
		a.Stop()
		c, vms := read(t, p)
		assert.Equal(t, cluster.Node{Name: "a", State: cluster.Unreachable}, c.Nodes[0])
		assert.Len(t, vms, 1)
		require.Len(t, c.Notes, 1)
		assert.Contains(t, c.Notes[0], "a is unreachable, so its guests are not known")
		assert.Contains(t, c.Notes[0], "connection refused")
	})
	t.Run("no host is no cluster", func(t *testing.T) {
		b.Stop()
		_, err := p.Read(t.Context())
		assert.ErrorContains(t, err, "no host can be reached\n  a: ")
	})
}

func TestReadGuestsThatShareANameOrAUUID(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	a.Define(kvmtest.Guest{Name: "web", UUID: "aaaaaaaa-0000-4000-8000-000000000000"})
	b.Define(kvmtest.Guest{Name: "web", UUID: "bbbbbbbb-0000-4000-8000-000000000000"})
	twice := kvmtest.Guest{Name: "db", UUID: kvmtest.NewUUID()}
	a.Run(twice)
	b.Run(twice)

	c, vms := read(t, platformOf(t, a, b))

	assert.Len(t, vms, 4)
	assert.Equal(t, "a", vms["web@aaaaaaaa"].Node)
	const why = "that a host has only one guest called web"
	assert.Equal(t, []cluster.Rule{
		{Kind: cluster.Ban, VMs: cluster.Selection{"web@aaaaaaaa"}, Nodes: cluster.Selection{"b"}, Name: why},
		{Kind: cluster.Ban, VMs: cluster.Selection{"web@bbbbbbbb"}, Nodes: cluster.Selection{"a"}, Name: why},
	}, c.Rules)
	assert.Equal(t, "it is active on several hosts", vms["db@a"].PinReason)
	assert.True(t, vms["db@b"].Pinned)
	assert.Equal(t, []string{"db is active on both a and b: see to it before its disks are ruined"}, c.Notes)
}

func TestReadGivesUpOnASilentHost(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close() //nolint:errcheck // nothing is lost
	authority := kvmtest.NewAuthority(t)
	p := open(t, map[string]libvirt.Host{"a": {URI: fmt.Sprintf("qemu://%s/system?pkipath=%s", listener.Addr(), authority.Client(authority))}})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan error)
	go func() {
		_, err := p.Read(ctx)
		ended <- err
	}()
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close() //nolint:errcheck // nothing is lost

	interrupt()

	assert.Equal(t, context.Canceled, <-ended)
}

func TestReadOverTLS(t *testing.T) {
	t.Parallel()
	ours, theirs := kvmtest.NewAuthority(t), kvmtest.NewAuthority(t)
	a := kvmtest.NewHost(t, "a", ours.Serve)
	a.Define(kvmtest.Guest{Name: "web"})
	over := func(pki string) *libvirt.Platform {
		p, err := libvirt.New(map[string]libvirt.Host{"a": {URI: a.TLSURI() + "?pkipath=" + filepath.Base(pki)}}, filepath.Dir(pki))
		require.NoError(t, err)
		return p
	}

	_, vms := read(t, over(ours.Client(ours)))
	assert.Contains(t, vms, "web")

	_, err := over(ours.Client(theirs)).Read(t.Context())
	require.ErrorContains(t, err, "certificate signed by unknown authority")
	_, err = over(theirs.Client(ours)).Read(t.Context())
	require.ErrorContains(t, err, "no host can be reached")
}

func TestReadOverSSH(t *testing.T) {
	a := kvmtest.NewHost(t, "a")
	a.Define(kvmtest.Guest{Name: "web"})
	server := a.ServeSSH()
	t.Setenv("PATH", server.Path+string(os.PathListSeparator)+os.Getenv("PATH"))
	withKey := open(t, map[string]libvirt.Host{"a": {URI: server.URI + "?keyfile=" + server.Key}})

	_, vms := read(t, withKey)
	assert.Contains(t, vms, "web")

	_, err := open(t, map[string]libvirt.Host{"a": {URI: server.URI}}).Read(t.Context())
	require.ErrorContains(t, err, "Permission denied (publickey)")

	require.NoError(t, os.WriteFile(server.KnownHosts, nil, 0o600))
	_, err = withKey.Read(t.Context())
	require.ErrorContains(t, err, "a: Host key verification failed")
}
