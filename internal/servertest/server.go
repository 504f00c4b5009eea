// Package servertest runs real load balancers and HTTP back ends on loopback
// addresses, for tests.
package servertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer/provider"
)

// patience is far more than anything here takes, even on a crowded machine.
const patience = time.Minute

// Each makes t parallel, and runs a subtest for HAProxy and one for nginx. Both
// mostly wait, so they run at once and count as one against go test -parallel.
func Each(t *testing.T, test func(t *testing.T, format provider.Format)) {
	t.Parallel()
	var subtests sync.WaitGroup
	for _, format := range []provider.Format{provider.HAProxy, provider.Nginx} {
		subtests.Go(func() {
			t.Run(string(format), func(t *testing.T) {
				Require(t, format)
				test(t, format)
			})
		})
	}
	subtests.Wait()
}

// Require returns the path of a server. If it is missing the test fails when CI
// is true, and is skipped otherwise.
func Require(t testing.TB, format provider.Format) string {
	t.Helper()
	program, err := format.Program()
	if err == nil && format == provider.Nginx {
		err = checkStreamModule(program)
	}
	if runtime.GOOS != "linux" {
		err = errors.New("they rely on /proc, and on all of 127.0.0.0/8 being local")
	}
	if err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("tests with a real %s need Linux and Debian's haproxy, nginx and libnginx-mod-stream: %v", format, err)
	}
	return program
}

func checkStreamModule(program string) error {
	build, err := exec.Command(program, "-V").CombinedOutput()
	if err == nil && !slices.Contains(strings.Fields(string(build)), "--with-stream") {
		_, err = os.Stat("/usr/lib/nginx/modules/ngx_stream_module.so")
	}
	return err
}

// Server is an HAProxy or an nginx of a test's own. Its first reload starts it,
// and the end of the test stops it.
type Server struct {
	// Config is that of a provider that controls the server.
	Config provider.Config
	// OwnFile, if set, is a user's configuration that HAProxy reads before the provider's.
	OwnFile string

	dir    string
	master *exec.Cmd
	exited chan struct{}
}

// New returns a server that will listen on bind.
func New(t *testing.T, format provider.Format, bind netip.Addr) *Server {
	t.Helper()
	s := &Server{dir: t.TempDir(), exited: make(chan struct{})}
	s.Config = provider.Config{
		Format:  format,
		Program: Require(t, format),
		Path:    filepath.Join(s.dir, "lb.conf"),
		Bind:    bind,
		Reload:  s.reload,
		Timeout: patience,

		ConfirmTimeout: patience,
	}
	t.Cleanup(func() {
		if s.master == nil {
			return
		}
		require.NoError(t, s.master.Process.Signal(syscall.SIGTERM))
		<-s.exited
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			t.Logf("%s said:\n%s", format, log)
		}
	})
	return s
}

// Start starts the server on the file as it is, and returns the manual's reload
// command for it: a signal, which is sent whether or not the server heeds it.
func (s *Server) Start(t *testing.T) (reload string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, s.reload(ctx))
	return s.reloadCommand()
}

// reload returns once every old worker has finished its requests and gone, and a
// new one is there. Tests then know what the server does, with no sleep.
func (s *Server) reload(ctx context.Context) error {
	var old []int
	var err error
	if s.master == nil {
		err = s.start()
	} else {
		old = s.workers()
		err = exec.CommandContext(ctx, "sh", "-c", s.reloadCommand()).Run()
	}
	if err != nil {
		return err
	}
	for {
		workers := s.workers()
		stale := slices.ContainsFunc(workers, func(pid int) bool { return slices.Contains(old, pid) })
		if len(workers) > 0 && !stale && s.takesSignals() {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-s.exited:
			return fmt.Errorf("the server ended: %v", s.master.ProcessState)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *Server) reloadCommand() string {
	if s.Config.Format == provider.HAProxy {
		return fmt.Sprint("kill -USR2 ", s.master.Process.Pid)
	}
	return fmt.Sprint("kill -HUP ", s.master.Process.Pid)
}

func (s *Server) start() error {
	arguments := []string{"-W", "-db", "-S", "unix@master.sock", "-n", "200"}
	if s.OwnFile != "" {
		arguments = append(arguments, "-f", s.OwnFile)
	}
	arguments = append(arguments, "-f", s.Config.Path)
	if s.Config.Format == provider.Nginx {
		arguments = []string{"-e", "stderr", "-p", s.dir, "-c", s.Config.Path, "-g", "daemon off; pid lb.pid;"}
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // only the server writes to it
	master := exec.Command(s.Config.Program, arguments...)
	master.Dir, master.Stdout, master.Stderr = s.dir, log, log
	if err := master.Start(); err != nil {
		return err
	}
	s.master = master
	go func() {
		_ = master.Wait() // reload reports an early end
		close(s.exited)
	}()
	return nil
}

// workers returns the children of the master process.
func (s *Server) workers() []int {
	var pids []int
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // the process may have gone
		var pid, parent int
		var name, state string
		if _, err := fmt.Sscan(string(stat), &pid, &name, &state, &parent); err == nil && parent == s.master.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

// takesSignals reports whether the master is done with starting workers: until
// then, HAProxy's would miss the next signal, and nginx may have more to start.
func (s *Server) takesSignals() bool {
	if s.Config.Format == provider.Nginx {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.master.Process.Pid))
		// It blocks signals all the time, except while it waits for one.
		return strings.Contains(string(stat), "SigBlk:\t0000000000000000")
	}
	// The path through /proc stays within the limit on a socket's name.
	conn, err := net.Dial("unix", fmt.Sprintf("/proc/%d/cwd/master.sock", s.master.Process.Pid))
	if err != nil {
		return false
	}
	defer conn.Close() //nolint:errcheck // nothing is lost
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	fmt.Fprintln(conn, "show proc; quit")
	answer, _ := io.ReadAll(conn)
	return strings.Contains(string(answer), "# workers")
}
