package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
)

// site is a platform that can only migrate, and the folder of its operator.
type site struct {
	t   *testing.T
	dir string

	mu         sync.Mutex
	now        cluster.Cluster
	migrations []string
	// onRead and onDo are called with the lock held, if they are not nil.
	onRead func()
	onDo   func(cluster.Operation) error
}

// newSite has the nodes a, b and c of 16 GiB, and VMs of 4 GiB that are given as NAME@NODE.
func newSite(t *testing.T, vms ...string) *site {
	s := &site{t: t, dir: t.TempDir()}
	for _, name := range []string{"a", "b", "c"} {
		s.now.Nodes = append(s.now.Nodes, cluster.Node{Name: name, Capacity: cluster.Size{CPU: 8, Mem: 18 * cluster.GiB}})
	}
	s.start(vms...)
	require.NoError(t, os.WriteFile(s.path("live.yaml"), []byte("source: {site: {}}\n"), 0o600))
	return s
}

func (s *site) start(vms ...string) {
	for _, vm := range vms {
		name, node, _ := strings.Cut(vm, "@")
		s.now.VMs = append(s.now.VMs, cluster.VM{Name: name, ID: "id-" + name, Node: node, Size: cluster.Size{CPU: 1, Mem: 4 * cluster.GiB}})
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) vm(name string) *cluster.VM {
	return &s.now.VMs[slices.IndexFunc(s.now.VMs, func(vm cluster.VM) bool { return vm.Name == name })]
}

func (s *site) Read(context.Context, ...string) (*cluster.Cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onRead != nil {
		s.onRead()
	}
	return &cluster.Cluster{Nodes: slices.Clone(s.now.Nodes), VMs: slices.Clone(s.now.VMs), Notes: s.now.Notes}, nil
}

func (s *site) Can(o cluster.Operation) bool { return o.Kind == plan.MigrateVM }

func (s *site) Do(_ context.Context, o cluster.Operation, report func(cluster.Progress)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onDo != nil {
		if err := s.onDo(o); err != nil {
			return err
		}
	}
	report(cluster.Progress{Done: cluster.GiB, Total: 4 * cluster.GiB})
	report(cluster.Progress{Done: 2 * cluster.GiB, Total: 4 * cluster.GiB})
	s.vm(o.VM.Name).Node, s.migrations = o.To, append(s.migrations, o.VM.Name)
	return nil
}

// exits runs "reseat VERB live.yaml REST", in which PLAN is a file, and returns all that it printed.
func (s *site) exits(code int, line string, command ...string) string {
	s.t.Helper()
	return s.exitsWith(strings.NewReader("y\n"), code, line, command...)
}

func (s *site) exitsWith(stdin io.Reader, code int, line string, command ...string) string {
	s.t.Helper()
	args := slices.Insert(strings.Fields(line), 1, s.path("live.yaml"))
	if i := slices.Index(args, "PLAN"); i >= 0 {
		args[i] = s.path("plan.json")
	}
	var output strings.Builder
	source := plugin.Source("site", func(struct{}, string) (*site, error) { return s, nil })
	got := cli.Run(s.t.Context(), append(args, command...), stdin, &output, &output, source)
	require.Equal(s.t, code, got, "%s\n%s", line, &output)
	return output.String()
}

func TestLiveApply(t *testing.T) {
	s := newSite(t, "web@a")
	s.exits(0, "drain a --output PLAN")

	assert.Contains(t, s.exits(0, "apply PLAN --dry-run"), "would run action 0: migrate web from a to ")
	assert.Contains(t, s.exits(1, "apply PLAN"), "there is no terminal to ask at")
	assert.Empty(t, s.migrations)
	assert.NoFileExists(t, s.path("plan.json.journal"))

	output := s.exits(0, "apply PLAN --yes")
	assert.Contains(t, output, "a is being drained")
	assert.Contains(t, output, ": 25% of 4 GiB\n")
	assert.NotContains(t, output, "50%", "it came too soon after")
	s.exits(0, "apply PLAN --yes")
	assert.Equal(t, []string{"web"}, s.migrations)

	s.vm("web").Node = "a"
	s.exits(0, "drain a --output PLAN")
	assert.Contains(t, s.exits(1, "apply PLAN --yes"), "delete the journal to run the plan again")
}

func TestLiveApplyRefusesAStalePlan(t *testing.T) {
	for want, change := range map[string]func(*site){
		"new is new, on a":      func(s *site) { s.start("new@a") },
		"web is another VM now": func(s *site) { s.vm("web").ID = "another" },
		"is unreachable":        func(s *site) { s.now.Nodes[1].State, s.now.Nodes[2].State = cluster.Unreachable, cluster.Unreachable },
		"a is unreachable":      func(s *site) { s.now.Nodes[0].State, s.now.VMs = cluster.Unreachable, nil },
	} {
		s := newSite(t, "web@a")
		s.exits(0, "drain a --output PLAN")
		change(s)
		assert.Contains(t, s.exits(3, "apply PLAN --yes"), want)
		assert.Empty(t, s.migrations)
	}
}

func TestLiveApplyChecksAgainAfterAYes(t *testing.T) {
	// This end of a terminal reads the echo of what is written to it.
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("it needs a terminal of Linux's")
	}
	defer terminal.Close() //nolint:errcheck // nothing is lost
	_, err = terminal.WriteString("y\n")
	require.NoError(t, err)
	s := newSite(t, "web@a")
	s.exits(0, "drain a --output PLAN")
	reads := 0
	s.onRead = func() {
		if reads++; reads == 2 {
			s.start("new@a")
		}
	}

	assert.Contains(t, s.exitsWith(terminal, 3, "apply PLAN"), "Carry this out? [y/N] the plan is stale")
	assert.Empty(t, s.migrations)
}

func TestLiveApplyAsksTheUserWhatItCannotSee(t *testing.T) {
	s := newSite(t, "web@a")
	s.exits(0, "drain a --output PLAN")
	s.onDo = func(o cluster.Operation) error {
		s.vm("web").Node, s.vm("web").Paused = o.To, true
		return fmt.Errorf("the line went dead, so %w", plan.ErrOutcomeUnknown)
	}
	assert.Contains(t, s.exits(5, "apply PLAN --yes"), "the line went dead")

	output := s.exits(5, "apply PLAN --yes")
	assert.Contains(t, output, "action 0: web is paused on ")
	assert.Contains(t, output, "--redo 0")

	s.vm("web").Paused = false
	assert.Contains(t, s.exits(0, "apply PLAN --yes"), "it has finished since the last run")
}

func TestLiveApplyResumesAfterAVMWasDraggedAlong(t *testing.T) {
	s := newSite(t, "one@a", "two@a")
	s.exits(0, "drain a --output PLAN")
	var second cluster.Operation
	s.onDo = func(o cluster.Operation) error {
		if second = o; len(s.migrations) > 0 {
			return os.ErrClosed
		}
		return nil
	}
	s.exits(5, "apply PLAN --yes --parallel 1")
	s.vm(second.VM.Name).Node = second.To

	assert.Contains(t, s.exits(0, "apply PLAN --yes"), "done: 2 of 2")
}

func TestLiveApplyWaitsForAMigrationThatWasUnderWay(t *testing.T) {
	// The only room for web is that which big is leaving.
	s := newSite(t, "web@a", "big@b", "rest@c")
	s.vm("big").Size.Mem, s.vm("big").MovingTo = 14*cluster.GiB, "c"
	s.vm("rest").Size.Mem = 2 * cluster.GiB
	s.exits(0, "drain a --output PLAN")
	reads := 0
	s.onRead = func() {
		if reads++; reads == 3 {
			s.vm("big").Node, s.vm("big").MovingTo = "c", ""
		}
	}
	s.onDo = func(cluster.Operation) error {
		assert.Equal(t, "c", s.vm("big").Node)
		return nil
	}

	assert.Contains(t, s.exits(0, "apply PLAN --yes"), "big is migrating to c")
	assert.Equal(t, []string{"web"}, s.migrations)
}

func TestLiveApplyGivesTheCommandWhatThePlatformCannotDo(t *testing.T) {
	s := newSite(t, "web@a")
	s.exits(0, "roll a --output PLAN")
	assert.Contains(t, s.exits(1, "apply PLAN --yes"), "the platform cannot maintain a: end the command line with -- COMMAND")
	assert.Empty(t, s.migrations)

	s.onDo = func(cluster.Operation) error {
		s.start("late@a")
		return nil
	}
	echo := []string{"sh", "-c", `echo "asked to $RESEAT_ACTION $RESEAT_NODE_NAME"`}
	output := s.exits(5, "apply PLAN --yes --", echo...)
	assert.Contains(t, output, "a is not empty: it runs late")
	assert.NotContains(t, output, "asked to")

	s.onDo, s.vm("late").State = nil, cluster.Stopped
	output = s.exits(0, "apply PLAN --yes --", echo...)
	assert.Contains(t, output, "asked to maintainNode a")
	assert.Equal(t, 1, strings.Count(output, "asked to"))
}

func TestLiveApplyResumesOnceANodeIsOff(t *testing.T) {
	s := newSite(t, "web@a")
	s.exits(0, "consolidate --no-failover --output PLAN")
	s.exits(5, "apply PLAN --yes --keep-going -- sh -c", `[ "$RESEAT_NODE_NAME" = b ]`)
	s.now.Nodes[1] = cluster.Node{Name: "b", State: cluster.Unreachable}

	assert.Contains(t, s.exits(0, "apply PLAN --yes -- true"), "done: 2 of 2")
}

func TestARefusalSaysWhatTheSourceCouldNotRead(t *testing.T) {
	s := newSite(t)
	s.now.Nodes[0].State, s.now.Notes = cluster.Unreachable, []string{"a's certificate has expired"}
	for _, job := range []string{"drain a", "roll a"} {
		assert.Contains(t, s.exits(3, job), "a's certificate has expired")
	}
}
