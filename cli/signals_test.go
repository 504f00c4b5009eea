//go:build unix

package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/servertest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// chattyDriver waits for the file "go", prints more than a pipe holds, and dies if a print fails.
const chattyDriver = `
touch started.$RESEAT_INDEX
until [ -e go ]; do test -e plan.json; echo waiting; sleep 0.02; done
head -c 200000 /dev/zero
echo over >&2
touch ended.$RESEAT_INDEX`

// underWay is how many actions of a liveRun are under way. One more waits its turn.
const underWay = 5

// liveRun is a reseat apply in a process of its own, whose output is a pipe that nobody reads.
type liveRun struct {
	t      *testing.T
	dir    string
	cmd    *exec.Cmd
	output *os.File
}

// startRun runs reseat through a line of sh, and returns once the actions are under way.
func startRun(t *testing.T, line string) liveRun {
	t.Parallel()
	r := liveRun{t: t, dir: t.TempDir()}
	m := model.New()
	from, to := m.AddNode(), m.AddNode()
	var actions []plan.Action
	for range underWay + 1 {
		actions = append(actions, plan.Action{Kind: plan.MigrateVM, VM: m.AddRunningVM(from), From: from, To: to, End: 1})
	}
	instancePath, planPath := saveWithPlan(t, r.dir, constraint.Instance{Model: m}, actions)

	output, stdout, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = output.Close() })
	r.output = output
	r.cmd = exec.CommandContext(t.Context(), "sh", "-c", line, "sh",
		"reseat", "apply", instancePath, planPath, "--parallel", fmt.Sprint(underWay), "--", "sh", "-ec", chattyDriver)
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = r.dir, stdout, stdout
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, errors.Join(r.cmd.Start(), stdout.Close()))
	r.await(func() bool { return r.count("started.*") == underWay })
	return r
}

func (r liveRun) await(condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, time.Minute, 5*time.Millisecond)
}

// awaitOutput reads until the output has had the text.
func (r liveRun) awaitOutput(text string) {
	r.t.Helper()
	require.NoError(r.t, r.output.SetReadDeadline(time.Now().Add(time.Minute)))
	for seen, chunk := "", make([]byte, 4096); !strings.Contains(seen, text); {
		n, err := r.output.Read(chunk)
		require.NoError(r.t, err)
		seen += string(chunk[:n])
	}
}

func (r liveRun) count(pattern string) int {
	names, _ := filepath.Glob(filepath.Join(r.dir, pattern)) // the patterns are sound
	return len(names)
}

// signal signals the process group, as a terminal does.
func (r liveRun) signal(s syscall.Signal) { require.NoError(r.t, syscall.Kill(-r.cmd.Process.Pid, s)) }

func (r liveRun) letActionsEnd() {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, "go"), nil, 0o600))
}

func (r liveRun) journaled(stage plan.Stage) int {
	return strings.Count(lbRig{dir: r.dir}.file("plan.json.journal"), string(stage))
}

// finish lets the actions end, and returns reseat's exit code once it has checked
// that each that started has ended and is journaled.
func (r liveRun) finish() int {
	r.t.Helper()
	r.letActionsEnd()
	_ = r.cmd.Wait() // the exit code tells
	started := r.count("started.*")
	assert.Equal(r.t, started, r.count("ended.*"))
	assert.Equal(r.t, started, r.journaled(plan.Started))
	assert.Equal(r.t, started, r.journaled(plan.Finished))
	return r.cmd.ProcessState.ExitCode()
}

func TestApplyFinishesItsActionsAfterSignals(t *testing.T) {
	for name, signals := range map[string][]syscall.Signal{
		"Ctrl-C, which ends tee too": {syscall.SIGINT},
		"a logout":                   {syscall.SIGHUP, syscall.SIGHUP, syscall.SIGTERM},
		"Ctrl-C and then a hang-up":  {syscall.SIGINT, syscall.SIGHUP},
		"timeout, which sends two":   {syscall.SIGTERM, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			r := startRun(t, `exec "$@"`)
			r.signal(signals[0])
			r.awaitOutput("interrupted")
			require.NoError(t, r.output.Close())
			for _, s := range signals[1:] {
				r.signal(s)
			}
			assert.Equal(t, 5, r.finish())
			assert.Equal(t, underWay, r.count("ended.*"))
		})
	}
}

func TestApplyFinishesItsActionsWhenItsReaderGoes(t *testing.T) {
	r := startRun(t, `exec "$@" 2>errors`)
	require.NoError(t, r.output.Close())
	stderr := func() string { return lbRig{dir: r.dir}.file("errors") }
	r.await(func() bool { return strings.Contains(stderr(), "interrupted") })
	assert.Equal(t, 5, r.finish())
	assert.Contains(t, stderr(), "stopped after 5 of 6 actions: the output was closed")
}

func TestApplyGoesOnUnderNohup(t *testing.T) {
	r := startRun(t, `exec nohup "$@" >log 2>&1`)
	r.signal(syscall.SIGHUP)
	assert.Equal(t, 0, r.finish())
}

func TestApplyGoesOnWhenItsOutputIsFull(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	assert.Equal(t, 0, startRun(t, `exec "$@" >/dev/full 2>&1`).finish())
}

func TestApplyGoesOnWhileItsOutputStalls(t *testing.T) {
	r := startRun(t, `exec "$@"`)
	r.letActionsEnd()
	r.await(func() bool { return r.journaled(plan.Finished) == underWay+1 })
	r.awaitOutput("done: 6 of 6")
	assert.Equal(t, 0, r.finish())
}

func TestCommandsRunOnAfterASecondCtrlC(t *testing.T) {
	r := startRun(t, `exec "$@"`)
	r.signal(syscall.SIGINT)
	r.awaitOutput("interrupted")
	exited := make(chan error, 1)
	go func() { exited <- r.cmd.Wait() }()
	r.await(func() bool {
		_ = r.cmd.Process.Signal(os.Interrupt) // it may have gone
		return len(exited) > 0
	})
	require.EqualError(t, <-exited, "signal: interrupt")

	require.NoError(t, r.output.Close())
	r.letActionsEnd()
	r.await(func() bool { return r.count("ended.*") == underWay })
	assert.Zero(t, r.journaled(plan.Finished))
}

func TestLBOutlivesItsOutputAndFlushesOnAHangUp(t *testing.T) {
	servertest.Require(t, provider.HAProxy)
	r := lbRig{dir: t.TempDir()}
	lb := exec.CommandContext(t.Context(), "reseat", "lb", "--format", "haproxy", "--output", "lb.conf", "--window", "1h")
	lb.Dir = r.dir
	requests, err := lb.StdinPipe()
	require.NoError(t, err)
	stdout, err := lb.StdoutPipe()
	require.NoError(t, err)
	stderr, err := lb.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, errors.Join(lb.Start(), stdout.Close()))

	fmt.Fprintln(requests, shopRequest("add", "")+"a bad line, whose report shows that the first was read")
	require.True(t, bufio.NewScanner(stderr).Scan())
	require.NoError(t, lb.Process.Signal(syscall.SIGHUP))
	require.EqualError(t, lb.Wait(), "exit status 1")
	assert.Contains(t, r.file("lb.conf"), "shop.test")
}
