package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/internal/servertest"
)

// lbRig runs reseat lb on one file, which a real server validates.
type lbRig struct {
	t      *testing.T
	format provider.Format
	dir    string
}

func withEachServer(t *testing.T, test func(*testing.T, lbRig)) {
	servertest.Each(t, func(t *testing.T, format provider.Format) { test(t, lbRig{t, format, t.TempDir()}) })
}

func (r lbRig) run(ctx context.Context, input io.Reader, flags ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	common := []string{"lb", "--format", string(r.format), "--output", filepath.Join(r.dir, "lb.conf"), "--bind", "127.0.0.1"}
	code = cli.Run(ctx, append(common, flags...), input, &out, &errs)
	return code, strings.ReplaceAll(out.String(), r.dir+"/", ""), errs.String()
}

func (r lbRig) feed(requests string, flags ...string) (code int, stdout, stderr string) {
	return r.run(r.t.Context(), strings.NewReader(requests), flags...)
}

func (r lbRig) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name)) // a missing file is as good as empty
	return string(text)
}

// shopRequest is for the front end if hostIP is empty.
func shopRequest(kind, hostIP string) string {
	if hostIP != "" {
		hostIP = fmt.Sprintf(`, "host_ip": %q`, hostIP)
	}
	return fmt.Sprintf(`{"kind": %q, "value": {"protocol": "http", "domain": "shop.test", "port": 18080%s}}`+"\n", kind, hostIP)
}

func TestLBReportsUpdatesAndBadLines(t *testing.T) {
	withEachServer(t, func(t *testing.T, r lbRig) {
		reload := []string{fmt.Sprintf("--reload=printf x >> '%s/reloads'", r.dir), "--confirm=none"}
		code, stdout, stderr := r.feed(shopRequest("add", "")+shopRequest("add", "127.0.0")+shopRequest("add", "127.0.0.7"), reload...)
		assert.Equal(t, 1, code)
		assert.Equal(t, "+ http://shop.test:18080\n+ http://shop.test:18080 at 127.0.0.7\nlb.conf: 2 added, 0 removed, reload not confirmed\n", stdout)
		assert.Equal(t, "reseat: standard input: line 2: host_ip \"127.0.0\" is not an IPv4 or IPv6 address\nreseat: bad requests skipped: 1\n", stderr)

		code, stdout, _ = r.feed(shopRequest("add", "127.0.0.7"), reload...)
		assert.Equal(t, 0, code)
		assert.Equal(t, "lb.conf: 0 added, 0 removed, no reload\n", stdout)

		_, stdout, _ = r.feed(shopRequest("remove", "127.0.0.7")+shopRequest("add", "::1"), reload...)
		assert.Equal(t, "+ http://shop.test:18080 at ::1\n- http://shop.test:18080 at 127.0.0.7\nlb.conf: 1 added, 1 removed, reload not confirmed\n", stdout)
		assert.Equal(t, "xx", r.file("reloads"))
	})
}

func TestLBKeepsTheOldFileWhenReloadsFail(t *testing.T) {
	withEachServer(t, func(t *testing.T, r lbRig) {
		code, _, _ := r.feed(shopRequest("add", ""))
		require.Equal(t, 0, code)
		before := r.file("lb.conf")

		code, _, stderr := r.feed(shopRequest("add", "127.0.0.7"), "--reload", "echo not running; false")
		assert.Equal(t, 1, code)
		assert.Equal(t, 3, strings.Count(stderr, "exit status 1: not running"))
		assert.Contains(t, stderr, "lacks the last changes")
		assert.Equal(t, before, r.file("lb.conf"))
	})
}

func TestLBUpdatesWhileItsInputStaysOpen(t *testing.T) {
	withEachServer(t, func(t *testing.T, r lbRig) {
		ctx, interrupt := context.WithCancel(t.Context())
		source, sink := io.Pipe()
		go func() {
			defer interrupt()
			fmt.Fprint(sink, shopRequest("add", "")+shopRequest("add", "127.0.0.7"))
			assert.Eventually(t, func() bool { return strings.Contains(r.file("lb.conf"), "127.0.0.7:18080") }, time.Minute, 10*time.Millisecond)
		}()
		code, _, stderr := r.run(ctx, source, "--window", "10ms")
		assert.Equal(t, 0, code, stderr)
		require.NoError(t, sink.Close())
	})
}

func TestLBRefusesBadUsage(t *testing.T) {
	servertest.Require(t, provider.HAProxy)
	r := lbRig{t, provider.HAProxy, t.TempDir()}
	for flag, want := range map[string]string{
		"--output=":             "the value of --output is empty",
		"--format=apache":       "neither haproxy nor nginx",
		"--bind=localhost":      `--bind "localhost" is not an IPv4 or IPv6 address`,
		"--confirm=true":        "need --reload",
		"--confirm-timeout=-1s": "cannot be negative",
		"--window=-1s":          "cannot be negative",
		"--window=10":           "missing unit",
		"no-such-file.jsonl":    "no such file",
	} {
		code, _, stderr := r.feed("", flag)
		assert.Equal(t, 1, code, flag)
		assert.Contains(t, stderr, want)
	}
}

// startServer starts a real server on a first file, and returns a rig for that file and the reload command.
func startServer(t *testing.T, format provider.Format, site servertest.Site) (r lbRig, reload string) {
	server := servertest.New(t, format, site.Bind)
	r = lbRig{t, format, filepath.Dir(server.Config.Path)}
	code, _, stderr := r.feed("")
	require.Zero(t, code, stderr)
	return r, server.Start(t)
}

func TestLBSaysReloadedOnlyOfWhatItHasSeen(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		r, reload := startServer(t, format, site)
		feed := func(requests string, flags ...string) (int, string, string) {
			return r.feed(requests, append(flags, "--bind", site.Bind.String())...)
		}
		code, stdout, stderr := feed(shopRequest("add", "")+shopRequest("add", "127.0.0.7"), "--reload", reload, "--confirm-timeout", "1m")
		require.Zero(t, code, stderr)
		assert.Contains(t, stdout, "2 added, 0 removed, reloaded")

		code, stdout, stderr = feed(shopRequest("remove", "127.0.0.7"), "--reload", "true", "--confirm-timeout", "10ms")
		assert.Equal(t, 1, code)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "the server is not seen to use the new configuration after 10ms")
		assert.Contains(t, stderr, "in a container --confirm")
		assert.Contains(t, r.file("lb.conf"), "127.0.0.7:18080")
	})
}

func TestLBRemovesABackEndThoughAnotherPortIsBusy(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		r, reload := startServer(t, format, site)
		flags := []string{"--bind", site.Bind.String(), "--reload", reload, "--confirm-timeout", "1m"}
		for i, name := range []string{"removed", "added"} {
			_, err := servertest.Serve(t, name, site.Host(i), 18080)
			require.NoError(t, err)
		}
		_, err := servertest.Serve(t, "another program", site.Bind, 18081)
		require.NoError(t, err)
		first, second := site.Host(0).String(), site.Host(1).String()
		code, _, stderr := r.feed(shopRequest("add", "")+shopRequest("add", first), flags...)
		require.Zero(t, code, stderr)

		onBusyPort := strings.ReplaceAll(shopRequest("add", "")+shopRequest("add", first), "18080", "18081")
		code, _, stderr = r.feed(onBusyPort+shopRequest("remove", first)+shopRequest("add", second), flags...)
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, "held back: cannot listen on "+site.Bind.String()+":18081")
		name, err := site.Get("shop.test", 18080)
		require.NoError(t, err)
		assert.Equal(t, "added", name)
	})
}

func TestLBConfirmsThroughTheUsersCommand(t *testing.T) {
	withEachServer(t, func(t *testing.T, r lbRig) {
		// The server elsewhere is a copy of the file, which only every second reload makes.
		reload := fmt.Sprintf(`cd '%s'; if rmdir asked; then cp lb.conf loaded; else mkdir asked; fi`, r.dir)
		confirm := fmt.Sprintf(`grep -qF "$RESEAT_PROBE" '%s/loaded'`, r.dir)
		for _, ip := range []string{"127.0.0.7", "127.0.0.8"} {
			code, stdout, stderr := r.feed(shopRequest("add", "")+shopRequest("add", ip), "--reload", reload, "--confirm", confirm)
			require.Zero(t, code, stderr)
			assert.Contains(t, stdout, "removed, reloaded")
			assert.Contains(t, r.file("loaded"), ip)
		}
	})
}
