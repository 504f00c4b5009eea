//go:build linux

// Package kvmtest runs real libvirt daemons and real guests under QEMU, for
// tests. The daemons are in session mode, each with folders of its own, and QEMU
// emulates the processor. So the tests need neither root nor /dev/kvm.
package kvmtest

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/require"
)

const (
	// Patience is far more than anything here takes, even on a crowded machine.
	Patience = 2 * time.Minute
	// Poll is how often a test looks for what it awaits.
	Poll = 20 * time.Millisecond

	libvirtd = "/usr/sbin/libvirtd"
	emulator = "/usr/bin/qemu-system-x86_64"
	// nobody runs the daemons of a test that is root: root's would be the system's own.
	nobody = 65534
)

// Require skips a test if libvirt, QEMU or another program is missing, or fails it if CI is true.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	var missing error
	for _, program := range append(programs, libvirtd, emulator) {
		_, err := exec.LookPath(program)
		missing = errors.Join(missing, err)
	}
	if missing == nil {
		return
	}
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("tests with real guests need the Debian packages that .ci/run lists: %v", missing)
}

// Host is a libvirt daemon of a test's own. The end of the test ends it and its guests.
type Host struct {
	Name string
	// API is the test's own connection, which shares no code with the product's.
	API *virt.Libvirt

	t      testing.TB
	dir    string
	ports  int // the first of its own
	flags  []string
	daemon *exec.Cmd
}

// An Option prepares a host before its daemon starts, and returns lines for libvirtd.conf.
type Option func(*Host) string

// NewHost starts a daemon that has no guests.
func NewHost(t testing.TB, name string, options ...Option) *Host {
	t.Helper()
	Require(t)
	dir, err := os.MkdirTemp("/tmp", "kvm") // TMPDIR may be closed to nobody, or too long for the path of a socket
	require.NoError(t, err)
	h := &Host{Name: name, t: t, dir: dir, ports: reservePorts()}
	h.reapAtEnd()
	h.configure(options)
	h.Start()
	h.shareCapabilities()
	return h
}

// URI is where the daemon listens.
func (h *Host) URI() string { return "qemu+unix:///session?socket=" + h.Socket() }

// Socket is the path of the daemon's socket.
func (h *Host) Socket() string { return h.path("run/libvirt/libvirt-sock") }

func (h *Host) path(name string) string { return filepath.Join(h.dir, name) }

// Command returns a command that runs on the host, as the daemon's user.
func (h *Host) Command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Dir = h.dir
	cmd.Env = []string{
		"PATH=/usr/sbin:/usr/bin", "HOME=" + h.dir, "LIBVIRT_AUTOSTART=0",
		"XDG_RUNTIME_DIR=" + h.path("run"), "XDG_CONFIG_HOME=" + h.path("config"), "XDG_CACHE_HOME=" + h.path("cache"),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// WriteFile gives the host a file, and returns its path.
func (h *Host) WriteFile(name string, content []byte) string {
	h.t.Helper()
	path := h.path(name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, content, 0o600))
	for p := path; os.Getuid() == 0 && p != filepath.Dir(h.dir); p = filepath.Dir(p) {
		require.NoError(h.t, os.Chown(p, nobody, nobody))
	}
	return path
}

func (h *Host) configure(options []Option) {
	// libvirt refuses to migrate between daemons that have the same host UUID.
	daemon := fmt.Sprintf("host_uuid = %q\n", NewUUID())
	for _, option := range options {
		daemon += option(h) + "\n"
	}
	h.WriteFile("config/libvirt/libvirtd.conf", []byte(daemon))
	h.WriteFile("config/libvirt/qemu.conf", fmt.Appendf(nil,
		"stdio_handler = \"file\"\nsecurity_driver = \"none\"\nmax_core = 0\nmigration_port_min = %d\nmigration_port_max = %d\n",
		h.ports+1, h.ports+portsOfAHost-1))
	h.WriteFile("run/.keep", nil)
}

// Start starts the daemon, as at first or after Stop.
func (h *Host) Start() {
	h.t.Helper()
	log, err := os.Create(h.path("log"))
	require.NoError(h.t, err)
	defer log.Close() //nolint:errcheck // only the daemon writes to it
	h.daemon = h.Command(libvirtd, append(h.flags, "--config", h.path("config/libvirt/libvirtd.conf"))...)
	h.daemon.Stdout, h.daemon.Stderr = log, log
	require.NoError(h.t, h.daemon.Start())
	uri, err := url.Parse(h.URI())
	require.NoError(h.t, err)
	for deadline := time.Now().Add(Patience); ; time.Sleep(Poll) {
		if h.API, err = virt.ConnectToURI(uri); err == nil {
			return
		}
		require.Truef(h.t, time.Now().Before(deadline), "%s does not start: %v", h.Name, err)
	}
}

// Stop kills the daemon. Its guests run on, as they do on a host that cannot be reached.
func (h *Host) Stop() {
	if h.daemon != nil {
		_ = h.daemon.Process.Kill() // it may have ended already
		_ = h.daemon.Wait()
		h.daemon = nil
	}
}

// reaper waits for its input to end. It then kills the daemon and the guests that
// the host's own pid files name, the guests being no children of anything here.
const reaper = `read -r _
for file in "$0"/run/libvirt/libvirtd.pid "$0"/run/libvirt/qemu/run/*.pid; do
	pid=$(cat "$file") || continue
	while grep -qaF "$0/" "/proc/$pid/cmdline"; do kill -KILL "$pid"; sleep 0.01; done
done 2>/dev/null
rm -rf "$0"`

// reapAtEnd leaves nothing behind even if the tests panic, time out or are killed.
func (h *Host) reapAtEnd() {
	cmd := exec.Command("sh", "-c", reaper, h.dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	alive, err := cmd.StdinPipe()
	require.NoError(h.t, err)
	require.NoError(h.t, cmd.Start())
	h.t.Cleanup(func() {
		h.Stop()
		if h.t.Failed() {
			log, _ := os.ReadFile(h.path("log"))
			h.t.Logf("%s said:\n%s", h.Name, log)
		}
		require.NoError(h.t, errors.Join(alive.Close(), cmd.Wait()))
	})
}

// capabilities is the cache of the first daemon, which took seconds to probe QEMU.
var capabilities struct {
	sync.Mutex
	files map[string][]byte
}

func (h *Host) shareCapabilities() {
	const folder = "cache/libvirt/qemu/cache/capabilities"
	capabilities.Lock()
	defer capabilities.Unlock()
	for name, content := range capabilities.files {
		h.WriteFile(filepath.Join(folder, name), content)
	}
	if capabilities.files != nil {
		return
	}
	_, err := h.API.ConnectGetCapabilities()
	require.NoError(h.t, err)
	cache := os.DirFS(h.path(folder))
	names, err := fs.Glob(cache, "*.xml")
	require.NoError(h.t, err)
	capabilities.files = make(map[string][]byte)
	for _, name := range names {
		capabilities.files[name], err = fs.ReadFile(cache, name)
		require.NoError(h.t, err)
	}
}
