package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
)

// fixture is a provider's surroundings, with true(1) for a server.
type fixture struct {
	provider.Config
	reloads int
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{}
	f.Config = provider.Config{
		Format:      provider.HAProxy,
		Program:     "true",
		Path:        filepath.Join(t.TempDir(), "lb.cfg"),
		Bind:        netip.MustParseAddr("127.0.0.1"),
		Reload:      func(context.Context) error { f.reloads++; return nil },
		SkipConfirm: true,
	}
	return f
}

// update opens the provider, as a new process would, for one update.
func (f *fixture) update(t testing.TB, table balancer.Table) error {
	file, err := provider.Open(t.Context(), f.Config)
	require.NoError(t, err)
	_, err = file.Update(t.Context(), table)
	return errors.Join(err, file.Close())
}

func (f *fixture) discover(t testing.TB) balancer.Table {
	file, err := provider.Open(t.Context(), f.Config)
	require.NoError(t, err)
	table, err := file.Discover(t.Context())
	require.NoError(t, errors.Join(err, file.Close()))
	return table
}

func (f *fixture) text(t testing.TB) string {
	text, err := os.ReadFile(f.Path)
	require.NoError(t, err)
	return string(text)
}

// shopTable has a front end with some back ends, and any further back ends.
func shopTable(t testing.TB, hosts int, more ...balancer.BackEnd) balancer.Table {
	shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 8080}
	for i := range hosts {
		more = append(more, shop.At(netip.AddrFrom4([4]byte{127, 1, byte(i >> 8), byte(i)})))
	}
	table, err := balancer.Match([]balancer.FrontEnd{shop, {Protocol: balancer.TCP, Domain: "idle.test", Port: 8081}}, more)
	require.NoError(t, err)
	return table
}

func TestOnlyAChangedTableIsReloaded(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.update(t, shopTable(t, 0)))
	assert.Equal(t, 0, f.reloads, "there is nothing to serve yet")

	require.NoError(t, f.update(t, shopTable(t, 1)))
	require.NoError(t, f.update(t, shopTable(t, 1)))
	assert.Equal(t, 1, f.reloads)

	withUnmatched := shopTable(t, 1, balancer.BackEnd{Protocol: balancer.TCP, Domain: "db.test", HostIP: netip.IPv6Loopback()})
	require.NoError(t, f.update(t, withUnmatched))
	assert.Equal(t, 1, f.reloads)
	assert.Equal(t, withUnmatched, f.discover(t))

	f.Bind = f.Bind.Next()
	require.NoError(t, f.update(t, withUnmatched))
	assert.Equal(t, 2, f.reloads, "the server must listen elsewhere")
}

func TestFailureLeavesTheOldConfiguration(t *testing.T) {
	for want, spoil := range map[string]func(*fixture){
		"haproxy refuses the new configuration: exit status 1": func(f *fixture) { f.Program = "false" },
		"reloading haproxy: exit status 3: not running":        func(f *fixture) { f.Reload = provider.Shell("echo not running >&2; exit 3") },
		"no end after 200ms": func(f *fixture) {
			f.Reload, f.Timeout = provider.Shell("exec sleep 600"), 200*time.Millisecond
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			good := newFixture(t)
			bad := *good
			spoil(&bad)
			require.ErrorContains(t, bad.update(t, shopTable(t, 1)), want)
			assert.NoFileExists(t, good.Path)

			require.NoError(t, good.update(t, shopTable(t, 1)))
			before := good.text(t)
			require.ErrorContains(t, bad.update(t, shopTable(t, 2)), want)
			assert.Equal(t, before, good.text(t))

			require.NoError(t, good.update(t, shopTable(t, 2)))
			assert.Equal(t, shopTable(t, 2), good.discover(t))
			assert.Equal(t, 2, good.reloads)
		})
	}
}

func TestReloadThatAKillPreventedIsMadeUpFor(t *testing.T) {
	f, afterKill := newFixture(t), newFixture(t)
	f.Reload = func(context.Context) error {
		return os.CopyFS(filepath.Dir(afterKill.Path), os.DirFS(filepath.Dir(f.Path)))
	}
	require.NoError(t, f.update(t, shopTable(t, 1)))

	for range 2 {
		require.NoError(t, afterKill.update(t, afterKill.discover(t)))
		assert.Equal(t, 1, afterKill.reloads)
	}
}

func TestLinkAndPermissionsSurviveAnUpdate(t *testing.T) {
	f := newFixture(t)
	target := filepath.Join(t.TempDir(), "real.cfg")
	require.NoError(t, os.WriteFile(target, nil, 0o600))
	require.NoError(t, os.Symlink(target, f.Path))
	require.NoError(t, f.update(t, shopTable(t, 1)))

	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Positive(t, info.Size())
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestFileSavedByAnEditorIsStillDiscovered(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.update(t, shopTable(t, 2)))
	require.NoError(t, os.WriteFile(f.Path, []byte("\ufeff"+strings.ReplaceAll(f.text(t), "\n", "\r\n")), 0o600))
	assert.Equal(t, shopTable(t, 2), f.discover(t))
}

func TestOpenRefusesAFileThatItWouldLose(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.update(t, shopTable(t, 1)))
	good := f.text(t)
	for want, text := range map[string]string{
		"reseat did not write this file": "global\n    daemon\n",
		"has version 2":                  strings.Replace(good, "version 1", "version 2", 1),
		`is for "nginx", not haproxy`:    strings.Replace(good, "for haproxy", "for nginx", 1),
		"the file is damaged":            good[:200],
		`line 3: port "80800"`:           strings.Replace(good, "8080", "80800", 1),
		"additions only":                 strings.Replace(good, `"add"`, `"remove"`, 1),
	} {
		require.NoError(t, os.WriteFile(f.Path, []byte(text), 0o600))
		_, err := provider.Open(t.Context(), f.Config)
		require.ErrorContains(t, err, want)
		assert.Equal(t, text, f.text(t))
	}
}

func TestOpenRefusesABadConfig(t *testing.T) {
	for want, spoil := range map[string]func(*fixture){
		"neither haproxy nor nginx": func(f *fixture) { f.Format = "apache" },
		"no path":                   func(f *fixture) { f.Path = "" },
		"not a regular file":        func(f *fixture) { f.Path = t.TempDir() },
		"no such file or directory": func(f *fixture) { f.Path = filepath.Join(f.Path, "below") },
		"does not exist":            func(f *fixture) { require.NoError(t, os.Symlink("nowhere", f.Path)) },
		"cannot listen on":          func(f *fixture) { f.Bind = netip.MustParseAddr("::1%a b") },
		"in use by another": func(f *fixture) {
			first, err := provider.Open(t.Context(), f.Config)
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, first.Close()) })
		},
	} {
		f := newFixture(t)
		spoil(f)
		_, err := provider.Open(t.Context(), f.Config)
		assert.ErrorContains(t, err, want)
	}
}

// BenchmarkFile leaves out the server's own time to validate and to reload.
func BenchmarkFile(b *testing.B) {
	for _, format := range []provider.Format{provider.HAProxy, provider.Nginx} {
		for _, backEnds := range []int{10, 50_000} {
			f := newFixture(b)
			f.Format = format
			tables := []balancer.Table{shopTable(b, backEnds), shopTable(b, backEnds+1)}
			require.NoError(b, f.update(b, tables[0]))
			file, err := provider.Open(b.Context(), f.Config)
			require.NoError(b, err)
			name := fmt.Sprintf("%s/backends=%d/", format, backEnds)
			b.Run(name+"Update", func(b *testing.B) {
				for i := 1; b.Loop(); i++ {
					_, err := file.Update(b.Context(), tables[i%2])
					require.NoError(b, err)
				}
			})
			b.Run(name+"Discover", func(b *testing.B) {
				for b.Loop() {
					_, err := file.Discover(b.Context())
					require.NoError(b, err)
				}
			})
			require.NoError(b, file.Close())
		}
	}
}

func TestOpenRemovesTheScratchDirectoryOfAKilledRun(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	f.Program = filepath.Join(t.TempDir(), "server")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	// The validator keeps a copy of its directory, as a kill would have.
	require.NoError(t, os.WriteFile(f.Program, []byte("#!/bin/sh\ncp -R \"${3%/*}\" \"${3%/*}0\"\n"), 0o700))
	require.NoError(t, f.update(t, shopTable(t, 1)))

	for _, opened := range []struct {
		*fixture
		left int
	}{{other, 1}, {f, 0}} {
		opened.discover(t)
		entries, err := os.ReadDir(scratch)
		require.NoError(t, err)
		assert.Len(t, entries, opened.left)
	}
}
