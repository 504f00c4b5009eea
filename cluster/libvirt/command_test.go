//go:build linux

package libvirt_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/cluster/libvirt"
	"github.com/reseat-go/reseat/cluster/libvirt/internal/kvmtest"
)

// asCommand is set to have the test's program be reseat, so that it can be killed.
const asCommand = "RESEAT_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main(libvirt.Plugin())
	}
	os.Exit(m.Run())
}

// operator works in a folder that has a cluster file.
type operator struct {
	t   *testing.T
	dir string
	env []string
}

// newOperator gives each host room for four guests, since they all report the whole machine.
func newOperator(t *testing.T, hosts ...*kvmtest.Host) operator {
	settings := make(map[string]libvirt.Host)
	for _, h := range hosts {
		settings[h.Name] = settingsOf(h)
	}
	return newOperatorOf(t, settings)
}

func newOperatorOf(t *testing.T, hosts map[string]libvirt.Host) operator {
	o := operator{t, t.TempDir(), append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0")}
	text := "resources: {mem: {reserve: 32MiB}}\nnodes: {'*': {cpu: 4, mem: 160MiB}}\nsource:\n  libvirt:\n"
	for name, h := range hosts {
		text += fmt.Sprintf("    %s: {uri: %q, migrateUri: %q, peerUri: %q}\n", name, h.URI, h.MigrateURI, cmp.Or(h.PeerURI, h.URI))
	}
	require.NoError(t, os.WriteFile(filepath.Join(o.dir, "cluster.yaml"), []byte(text), 0o600))
	return o
}

// run is a command line that has been started.
type run struct {
	*exec.Cmd
	t *testing.T

	mu     sync.Mutex
	output bytes.Buffer
}

func (r *run) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(text)
}

func (r *run) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

func (o operator) start(line string, command ...string) *run {
	program, err := os.Executable()
	require.NoError(o.t, err)
	r := &run{t: o.t, Cmd: exec.CommandContext(o.t.Context(), program, append(strings.Fields(line), command...)...)}
	r.Dir, r.Env, r.Stdout, r.Stderr = o.dir, o.env, r, r
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL} // a group of its own takes Ctrl-C
	require.NoError(o.t, r.Start())
	return r
}

func (r *run) awaitOutput(text string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) { assert.Contains(t, r.String(), text) }, kvmtest.Patience, kvmtest.Poll)
}

// exits waits for the end, demands an exit code and returns all that was printed.
func (r *run) exits(code int) string {
	r.t.Helper()
	if err := r.Wait(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(r.t, err)
	}
	require.Equal(r.t, code, r.ProcessState.ExitCode(), "%s\n%s", r.Args[1:], r)
	return r.String()
}

func running(names ...string) map[string]string {
	guests := make(map[string]string)
	for _, name := range names {
		guests[name] = "running"
	}
	return guests
}

func guestsOf(hosts ...*kvmtest.Host) map[string]string {
	guests := make(map[string]string)
	for _, h := range hosts {
		for name, state := range h.Guests() {
			guests[name] += state // so that a copy shows
		}
	}
	return guests
}

func TestDrain(t *testing.T) {
	t.Parallel()
	a, b, c := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b"), kvmtest.NewHost(t, "c")
	a.Run(kvmtest.Guest{Name: "web-1"})
	a.Run(kvmtest.Guest{Name: "web-2"})
	o := newOperator(t, a, b, c)
	o.start("drain cluster.yaml a --output plan.json").exits(0)

	assert.Contains(t, o.start("apply cluster.yaml plan.json").exits(1), "give --yes")
	assert.Equal(t, running("web-1", "web-2"), a.Guests())

	assert.Contains(t, o.start("apply cluster.yaml plan.json --yes").exits(0), "done: 2 of 2")
	assert.Empty(t, a.Guests())
	assert.Len(t, b.Guests(), 1)
	assert.Equal(t, running("web-1", "web-2"), guestsOf(b, c))

	assert.Contains(t, o.start("apply cluster.yaml plan.json --yes --journal another").exits(3), "stale")

	b.Stop()
	assert.Contains(t, o.start("drain cluster.yaml b").exits(3), "unreachable", "it would look empty")
}

func TestAMigrationFails(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	db, _ := a.RunSlow("db")
	o := newOperator(t, a, b)
	o.start("drain cluster.yaml a --output plan.json").exits(0)

	apply := o.start("apply cluster.yaml plan.json --yes")
	apply.awaitOutput("% of 32")
	require.NoError(t, b.API.DomainDestroy(db)) // as if its QEMU had crashed

	assert.Contains(t, apply.exits(5), "stopped after 0 of 1 actions: migrate db from a to b: ")
	assert.Equal(t, running("db"), a.Guests())
	assert.Empty(t, b.Guests())

	require.NoError(t, a.API.DomainMigrateSetMaxSpeed(db, 1000, 0))
	o.start("apply cluster.yaml plan.json --yes").exits(0)
	assert.Empty(t, a.Guests())
	assert.Equal(t, running("db"), b.Guests())
}

func TestAKillInTheMiddleOfAMigration(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	db, hurry := a.RunSlow("db")
	require.NoError(t, a.API.DomainSetAutostart(db, 1))
	o := newOperator(t, a, b)
	o.start("drain cluster.yaml a --output plan.json").exits(0)
	killHalfWay := func() *run {
		apply := o.start("apply cluster.yaml plan.json --yes")
		apply.awaitOutput("% of 32")
		require.NoError(t, apply.Process.Kill())
		apply.exits(-1)
		return apply
	}

	killHalfWay()
	require.NoError(t, a.API.DomainAbortJob(db))
	assert.Contains(t, killHalfWay().String(), "migrate db from a to b: it did not take place")

	resumed := o.start("apply cluster.yaml plan.json --yes")
	resumed.awaitOutput("db is migrating to b")
	hurry()

	output := resumed.exits(0)
	assert.Contains(t, output, "migrate db from a to b: it has finished since the last run")
	assert.NotContains(t, output, "started")
	assert.Empty(t, a.Guests())
	assert.Equal(t, running("db"), b.Guests())
	requireAutostart(t, b, db)
}

func TestAKilledRunThatIsNeverResumedLosesNoAutostart(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	db, hurry := a.RunSlow("db")
	require.NoError(t, a.API.DomainSetAutostart(db, 1))
	o := newOperator(t, a, b)
	o.start("drain cluster.yaml a --output plan.json").exits(0)
	apply := o.start("apply cluster.yaml plan.json --yes")
	apply.awaitOutput("% of 32")
	require.NoError(t, apply.Process.Kill())
	apply.exits(-1)
	hurry()
	require.Eventually(t, func() bool { return len(a.Guests()) == 0 }, kvmtest.Patience, kvmtest.Poll)

	o.start("apply cluster.yaml plan.json --dry-run").exits(0)
	o.start("apply cluster.yaml plan.json").exits(1)
	assert.Contains(t, o.start("status cluster.yaml").exits(0), "db lost its autostart flag", "nobody has said yes")

	o.start("drain cluster.yaml b --output back.json").exits(0)
	o.start("apply cluster.yaml back.json --yes").exits(0)
	requireAutostart(t, a, db)
}

func TestCtrlCLetsAMigrationOverSSHFinish(t *testing.T) {
	t.Parallel()
	a, b := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b")
	_, hurry := a.RunSlow("db")
	server, overSSH := a.ServeSSH(), settingsOf(a)
	overSSH.URI = server.URI + "?keyfile=" + server.Key
	o := newOperatorOf(t, map[string]libvirt.Host{"a": overSSH, "b": settingsOf(b)})
	o.env = append(o.env, "PATH="+server.Path)
	o.start("drain cluster.yaml a --output plan.json").exits(0)

	apply := o.start("apply cluster.yaml plan.json --yes")
	apply.awaitOutput("% of 32")
	require.NoError(t, syscall.Kill(-apply.Process.Pid, syscall.SIGINT))
	apply.awaitOutput("waiting for the actions under way")
	hurry()

	assert.NotContains(t, apply.exits(0), "lost")
	assert.Equal(t, running("db"), b.Guests())
}

func TestRoll(t *testing.T) {
	t.Parallel()
	a, b, c := kvmtest.NewHost(t, "a"), kvmtest.NewHost(t, "b"), kvmtest.NewHost(t, "c")
	waiting := []*kvmtest.Host{a, b, c}
	for _, h := range waiting {
		h.Run(kvmtest.Guest{Name: "web-" + h.Name})
	}
	o := newOperator(t, a, b, c)
	o.start("roll cluster.yaml --output plan.json").exits(0)

	// It ends once the test has stopped the daemon, or has ended itself and so removed $0.
	const reboot = `echo "$RESEAT_ACTION $RESEAT_NODE_NAME"; until [ -e "$RESEAT_NODE_NAME.down" ] || [ ! -e "$0" ]; do sleep 0.02; done`
	apply := o.start("apply cluster.yaml plan.json --yes -- sh -c", reboot, filepath.Dir(a.Socket()))
	for len(waiting) > 0 {
		i := -1
		require.Eventually(t, func() bool {
			i = slices.IndexFunc(waiting, func(h *kvmtest.Host) bool { return strings.Contains(apply.String(), "maintainNode "+h.Name) })
			return i >= 0
		}, kvmtest.Patience, kvmtest.Poll, apply)
		h := waiting[i]
		waiting = slices.Delete(waiting, i, i+1)
		assert.Empty(t, h.Guests())
		assert.Equal(t, running("web-a", "web-b", "web-c"), guestsOf(a, b, c))

		h.Stop()
		require.NoError(t, os.WriteFile(filepath.Join(o.dir, h.Name+".down"), nil, 0o600))
		apply.awaitOutput(h.Name + " does not answer")
		h.Start()
	}

	apply.exits(0)
	assert.Equal(t, running("web-a", "web-b", "web-c"), guestsOf(a, b, c))
}
