package proxmox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
	"github.com/reseat-go/reseat/plan"
)

func toB(sid string) cluster.Operation {
	return cluster.Operation{Kind: plan.MigrateVM, VM: cluster.VM{ID: sid}, From: "a", To: "b"}
}

func quietly(cluster.Progress) {}

// requireSettledOn checks a guest as it is now, with no more time passing.
func requireSettledOn(t *testing.T, server *sim.Server, id int, node string) {
	t.Helper()
	var g sim.Guest
	var state string
	server.With(func(w *sim.World) {
		if g = *w.Guest(id); g.HA != nil {
			state = g.HA.State
		}
	})
	require.Equal(t, []any{node, "", false, ""}, []any{g.Node, g.Lock, g.Stopped, state})
}

func migrationsOf(server *sim.Server) (begun []string) {
	server.With(func(w *sim.World) { begun = w.Migrations })
	return begun
}

func TestDoReturnsOnceTheGuestRunsOnItsTarget(t *testing.T) {
	for name, g := range map[string]*sim.Guest{
		"a VM":                  {},
		"with warnings":         {Warnings: true},
		"with a failed cleanup": {FaultyCleanup: true},
		"with a local disk":     {Config: sim.Object{"scsi0": "lvm:vm-100-disk-0,size=8G"}},
		"replicated":            {Replicas: []string{"b"}},
		"a container":           {Container: true},
		"a VM of HA":            {HA: &sim.Service{}},
		"a container of HA":     {HA: &sim.Service{}, Container: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := connect(t, world(g), Settings{RestartContainers: true})
			sid := map[bool]string{false: "vm:100", true: "ct:100"}[g.Container]
			require.NoError(t, p.Do(t.Context(), toB(sid), quietly))
			requireSettledOn(t, server, 100, "b")
			assert.Equal(t, []string{"100 a>b"}, migrationsOf(server))
		})
	}
}

func TestDoReportsProgress(t *testing.T) {
	w := managed(1)
	w.Held = true
	p, server := connect(t, w, Settings{})
	seen := map[cluster.Progress]bool{}
	require.NoError(t, p.Do(t.Context(), toB("vm:100"), func(progress cluster.Progress) {
		seen[progress] = true
		if progress.Total > 0 {
			server.With(func(w *sim.World) { w.Held = false })
		}
	}))
	for _, want := range []cluster.Progress{{Note: "queued"}, {Note: "waiting for HA"}, {Done: 2 * sim.GiB, Total: 4 * sim.GiB}} {
		assert.True(t, seen[want], want)
	}
}

func TestAFailureGivesTheCauseInTheLogAndCanBeRetried(t *testing.T) {
	for _, service := range []*sim.Service{nil, {}} {
		p, server := connect(t, world(&sim.Guest{HA: service, Fault: "online migrate failure - aborting"}), Settings{})
		err := p.Do(t.Context(), toB("vm:100"), quietly)
		require.EqualError(t, err, "the task failed: migration aborted: online migrate failure - aborting")
		requireSettledOn(t, server, 100, "a")

		server.With(func(w *sim.World) { w.Guest(100).Fault = "" })
		require.NoError(t, p.Do(t.Context(), toB("vm:100"), quietly), "the old task is not this migration's")
	}
}

func TestARefusalIsCertainAndMovesNothing(t *testing.T) {
	for want, change := range map[string]func(*sim.World){
		"VM is locked (backup)":    func(w *sim.World) { w.Guest(100).Lock = "backup" },
		"no quorum":                func(w *sim.World) { w.NoQuorum = true },
		"(/vms/100, VM.Migrate)":   func(w *sim.World) { w.Rights.Without = []string{"VM.Migrate"} },
		"not a replication target": func(w *sim.World) { w.Guest(100).Replicas = []string{"c"} },
		"No route to host":         func(w *sim.World) { w.Node("b").Offline = true },
		"it has been stopped":      func(w *sim.World) { w.Guest(100).Stopped = true },
		"does not exist":           func(w *sim.World) { w.Guest(100).Node = "c" },
	} {
		w := world(&sim.Guest{})
		change(w)
		p, server := connect(t, w, Settings{})
		err := p.Do(t.Context(), toB("vm:100"), quietly)
		require.ErrorContains(t, err, want)
		require.NotErrorIs(t, err, plan.ErrOutcomeUnknown)
		assert.Empty(t, migrationsOf(server))
	}
}

func TestDoNeverRestartsAContainerUnasked(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{Container: true}), Settings{})
	require.ErrorContains(t, p.Do(t.Context(), toB("ct:100"), quietly), "restartContainers")
	assert.Zero(t, server.Counts().Writes)
}

func TestOnlyMigrationsAreDone(t *testing.T) {
	p, server := connect(t, world(), Settings{})
	for _, kind := range []plan.Kind{plan.BootNode, plan.ShutdownNode, plan.BootVM} {
		assert.False(t, p.Can(cluster.Operation{Kind: kind}))
		require.ErrorContains(t, p.Do(t.Context(), cluster.Operation{Kind: kind, Node: "a"}, quietly), "cannot")
	}
	require.ErrorContains(t, p.Do(t.Context(), toB("vm:../100"), quietly), "not the id of a guest")
	assert.Zero(t, server.Counts().Requests)
}

func TestARequestThatHADropsIsNoSuccess(t *testing.T) {
	w := managed(2, affinity("apart", "negative", "vm:100,vm:101"))
	w.Guests[1].Node = "b"
	p, server := connect(t, w, Settings{})
	p.patience = 0
	err := p.Do(t.Context(), toB("vm:100"), quietly)
	require.ErrorIs(t, err, plan.ErrOutcomeUnknown)
	require.ErrorContains(t, err, "HA has not acted on the request")
	server.With((*sim.World).Settle)
	requireSettledOn(t, server, 100, "a")
}

func TestACompanionIsOnlyFollowed(t *testing.T) {
	p, server := connect(t, managed(2, affinity("p", "positive", "vm:100,vm:101")), Settings{})
	require.NoError(t, p.Do(t.Context(), toB("vm:100"), quietly))
	require.NoError(t, p.Do(t.Context(), toB("vm:101"), quietly))
	requireSettledOn(t, server, 101, "b")
	assert.Equal(t, 1, server.Counts().Writes)
}

func TestCompanionsLeaveOnlyIfAllHaveRoom(t *testing.T) {
	w := managed(3, affinity("p", "positive", "vm:100,vm:101"))
	w.Guests[2].Node, w.Guests[2].Mem = "b", 58*sim.GiB
	p, server := connect(t, w, Settings{})
	require.ErrorContains(t, p.Do(t.Context(), toB("vm:100"), quietly), "b has no room yet for all their 8 GiB")
	assert.Zero(t, server.Counts().Writes)
}

func TestAMigrationUnderWayIsFollowedOnlyToItsTarget(t *testing.T) {
	w := world(&sim.Guest{}, &sim.Guest{})
	w.Held = true
	w.Migrate(100, "b")
	w.Migrate(101, "c")
	p, server := connect(t, w, Settings{})
	require.EqualError(t, p.Do(t.Context(), toB("vm:101"), quietly), "it is already migrating to c")
	require.NoError(t, p.Do(t.Context(), toB("vm:100"), func(cluster.Progress) {
		server.With(func(w *sim.World) { w.Held = false })
	}))
	requireSettledOn(t, server, 100, "b")
	assert.Zero(t, server.Counts().Writes)
}

func TestALostAnswerIsSettledByLooking(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{}), Settings{})
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		switch {
		case r.Method == http.MethodPost:
			api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case server.Counts().Writes > 0 && server.Counts().Requests%7 == 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			api.ServeHTTP(w, r)
		}
	})
	require.NoError(t, p.Do(t.Context(), toB("vm:100"), quietly))
	requireSettledOn(t, server, 100, "b")
	assert.Equal(t, 1, server.Counts().Writes)
}

func TestAnOutcomeThatCannotBeSeenIsUnknown(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{}), Settings{})
	p.patience = 0
	before(server, "/status", func(w *sim.World) { w.Node("a").Silent = true })
	err := p.Do(t.Context(), toB("vm:100"), quietly)
	require.ErrorIs(t, err, plan.ErrOutcomeUnknown)
	require.ErrorContains(t, err, "Connection timed out")
}

func TestGivingUpLeavesTheOutcomeUnknown(t *testing.T) {
	w := world(&sim.Guest{})
	w.Held = true
	p, _ := connect(t, w, Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, p.Do(ctx, toB("vm:100"), func(cluster.Progress) { cancel() }), plan.ErrOutcomeUnknown)
}

func TestHAMayHaveOtherPlansOrGiveUp(t *testing.T) {
	w := managed(2)
	w.WorkerDelay = 1000
	w.Queue(101, "c")
	p, server := connect(t, w, Settings{})
	require.EqualError(t, p.Do(t.Context(), toB("vm:101"), quietly), "HA is moving it to c")
	err := p.Do(t.Context(), toB("vm:100"), func(progress cluster.Progress) {
		if progress.Note == "waiting for HA" {
			server.With((*sim.World).Forget)
		}
	})
	require.ErrorContains(t, err, "HA gave the migration up")
}

func TestATargetThatDiesFailsTheMigration(t *testing.T) {
	p, server := connect(t, world(&sim.Guest{}), Settings{})
	before(server, "/migrate", func(w *sim.World) { w.Node("b").Offline = true })
	require.ErrorContains(t, p.Do(t.Context(), toB("vm:100"), quietly), "Can't connect to destination")
}
