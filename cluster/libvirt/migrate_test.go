//go:build linux

package libvirt_test

import (
	"context"
	"errors"
	"testing"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/cluster/libvirt"
	"github.com/reseat-go/reseat/cluster/libvirt/internal/kvmtest"
	"github.com/reseat-go/reseat/plan"
)

func migration(t *testing.T, p *libvirt.Platform, vm, from, to string) cluster.Operation {
	t.Helper()
	_, vms := read(t, p, from)
	return cluster.Operation{Kind: plan.MigrateVM, VM: vms[vm], From: from, To: to}
}

func unheard(cluster.Progress) {}

func TestMigrate(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	web := a.Run(kvmtest.Guest{Name: "web"})
	require.NoError(t, a.API.DomainSetAutostart(web, 1))
	p := open(t, map[string]libvirt.Host{"a": {URI: a.URI(), Tunnel: true}, "b": settingsOf(b)})
	for _, way := range [][2]*kvmtest.Host{{a, b}, {b, a}} { // directly, and back through a tunnel
		from, to := way[0], way[1]
		require.NoError(t, p.Do(t.Context(), migration(t, p, "web", from.Name, to.Name), unheard))

		assert.Empty(t, from.Guests())
		assert.Equal(t, map[string]string{"web": "running"}, to.Guests())
		requireAutostart(t, to, web)
	}
}

// requireAutostart demands the flag, and no trace of how it came along.
func requireAutostart(t *testing.T, h *kvmtest.Host, domain virt.Domain) {
	t.Helper()
	autostart, err := h.API.DomainGetAutostart(domain)
	require.NoError(t, err)
	require.EqualValues(t, 1, autostart)
	for _, flags := range []virt.DomainXMLFlags{0, virt.DomainXMLInactive} {
		definition, err := h.API.DomainGetXMLDesc(domain, flags)
		require.NoError(t, err)
		require.NotContains(t, definition, "reseat")
	}
}

func TestAGuestKeepsWritingToItsSharedDisk(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	disk := a.ServeDisk()
	a.Run(kvmtest.Guest{Name: "db", Devices: disk.Device})
	var count uint32
	awaitWrites := func() {
		for goal, deadline := disk.Count()+10, time.Now().Add(kvmtest.Patience); count < goal; time.Sleep(kvmtest.Poll) {
			require.True(t, time.Now().Before(deadline), "the guest does not write")
			now := disk.Count()
			require.GreaterOrEqual(t, now, count, "the guest has restarted")
			count = now
		}
	}
	awaitWrites()
	p := platformOf(t, a, b)
	_, vms := read(t, p)
	require.False(t, vms["db"].Pinned, vms["db"].PinReason)

	require.NoError(t, p.Do(t.Context(), migration(t, p, "db", "a", "b"), unheard))

	assert.Empty(t, a.Guests())
	assert.Equal(t, map[string]string{"db": "running"}, b.Guests())
	awaitWrites()
}

func TestAMigrationUnderWay(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	a.RunSlow("db")
	p := platformOf(t, a, b)
	operation := migration(t, p, "db", "a", "b")
	reports, ended := make(chan cluster.Progress, 1000), make(chan error)
	start := func(ctx context.Context) cluster.Progress {
		go func() { ended <- p.Do(ctx, operation, func(p cluster.Progress) { reports <- p }) }()
		select {
		case progress := <-reports:
			return progress
		case err := <-ended:
			require.FailNow(t, "the migration ended at once", "%v", err)
			return cluster.Progress{}
		}
	}
	ctx, giveUp := context.WithCancelCause(t.Context())
	defer giveUp(nil)

	progress := start(ctx)
	assert.InDelta(t, 32<<20, progress.Total, 1<<20)
	assert.Less(t, progress.Done, progress.Total)

	_, vms := read(t, p)
	assert.Equal(t, cluster.VM{Name: "db", ID: operation.VM.ID, Node: "a", MovingTo: "b", Size: operation.VM.Size, Usage: vms["db"].Usage}, vms["db"])
	_, vms = read(t, p, "b")
	assert.True(t, vms["db"].Paused, "the target alone does not take it for running")

	tired := errors.New("it took too long")
	giveUp(tired)
	err := <-ended
	require.ErrorIs(t, err, tired)
	require.NotErrorIs(t, err, plan.ErrOutcomeUnknown)
	assert.Equal(t, map[string]string{"db": "running"}, a.Guests())
	assert.Empty(t, b.Guests())

	reports = make(chan cluster.Progress, 1000)
	start(t.Context())
	a.Stop()
	require.ErrorIs(t, <-ended, plan.ErrOutcomeUnknown)
}
