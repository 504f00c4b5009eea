//go:build linux

package libvirt_test

import (
	"context"
	"errors"
	"testing"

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
		autostart, err := to.API.DomainGetAutostart(web)
		require.NoError(t, err)
		assert.EqualValues(t, 1, autostart)
	}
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
