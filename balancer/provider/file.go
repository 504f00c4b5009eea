// Package provider puts a load balancer's tables into effect in HAProxy or
// nginx, through a configuration file that it owns.
//
// An update is checked by the server's own validator, written atomically, and
// then reloaded. If any of that fails, the old file stays. The file also lists
// every front end and back end in comments, so that a restart loses none.
package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/internal/files"
)

// Format is the server that a configuration is for.
type Format string

// The formats.
const (
	HAProxy Format = "haproxy"
	Nginx   Format = "nginx"
)

// Config says which file a provider writes, and how the server learns of it.
type Config struct {
	Format Format
	// Path is the configuration file. It must be missing, empty, or written by
	// this package in the same format.
	Path string
	// Bind is where front ends listen. The zero Addr is every IPv4 address.
	Bind netip.Addr
	// Reload makes the server read the file again. Nil does nothing.
	Reload func(context.Context) error
	// Program is the server's executable, which validates updates. By default it
	// is looked for in PATH, and then in /usr/sbin and /usr/local/sbin.
	Program string
	// Timeout limits each validation and each reload. Zero is a minute.
	Timeout time.Duration
}

// dialect is what differs between servers.
type dialect interface {
	// render writes the directives that make the server do what the listeners say.
	render(w *bytes.Buffer, listeners []listener)
	// checkArguments returns the arguments with which the server validates a
	// file, which lies alone in a scratch directory.
	checkArguments(file string) []string
}

// File is a [balancer.Provider] that keeps a server's configuration file.
type File struct {
	config  Config
	dialect dialect
	lock    *flock.Flock
}

// Open returns the provider of a file, which it locks against other writers
// until Close.
func Open(ctx context.Context, config Config) (*File, error) {
	if config.Format != HAProxy && config.Format != Nginx {
		return nil, fmt.Errorf("format %q is neither %s nor %s", config.Format, HAProxy, Nginx)
	}
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	f := &File{config: config, dialect: haproxy{path: config.Path}}
	if config.Format == Nginx {
		build, err := f.runProgram(ctx, "-V")
		if err != nil {
			return nil, fmt.Errorf("asking %s for its modules: %w", config.Program, err)
		}
		f.dialect = nginxBuiltWith(build)
	}
	if _, err := f.Discover(ctx); err != nil { // before leaving a lock beside someone else's file
		return nil, err
	}
	if f.lock, err = files.NewLock(f.sidecar("lock"), config.Path); err != nil {
		return nil, fmt.Errorf("locking %s: %w", config.Path, err)
	}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", config.Path, err)
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another load balancer", config.Path)
	}
	return f, nil
}

func (c Config) withDefaults() (_ Config, err error) {
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.Bind = cmp.Or(c.Bind, netip.IPv4Unspecified())
	if c.Bind.Zone() != "" || c.Bind.IsMulticast() {
		return c, fmt.Errorf("cannot listen on %q: give a plain address of this host", c.Bind)
	}
	c.Bind = c.Bind.Unmap()

	if c.Path == "" || c.Path == "-" || filepath.Ext(c.Path) == ".gz" {
		return c, fmt.Errorf("%q is no path for a configuration: the server needs a plain file", c.Path)
	}
	if c.Path, err = filepath.Abs(c.Path); err != nil {
		return c, err
	}
	// The lock and the marker lie beside the real file, whichever link leads to it.
	if target, err := filepath.EvalSymlinks(c.Path); err == nil {
		c.Path = target
	} else if _, err := os.Readlink(c.Path); err == nil {
		return c, fmt.Errorf("%s is a link to a file that does not exist", c.Path)
	}
	if info, err := os.Stat(c.Path); err == nil && !info.Mode().IsRegular() {
		return c, fmt.Errorf("%s is not a regular file", c.Path)
	}

	if c.Program == "" {
		c.Program, err = c.Format.Program()
	}
	return c, err
}

// Program returns the path of the server's executable.
func (f Format) Program() (string, error) {
	for _, dir := range []string{"", "/usr/sbin", "/usr/local/sbin"} { // an ordinary user's PATH lacks these
		if path, err := exec.LookPath(filepath.Join(dir, string(f))); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed, and it is needed to check each configuration: %w", f, exec.ErrNotFound)
}

// Close releases the lock. The file stays.
func (f *File) Close() error { return f.lock.Unlock() }

// sidecar names a hidden file beside the configuration, where neither server's
// include patterns pick it up.
func (f *File) sidecar(suffix string) string {
	dir, name := filepath.Split(f.config.Path)
	return filepath.Join(dir, "."+name+"."+suffix)
}

// Discover returns the table of the file, which is empty if there is no file.
func (f *File) Discover(context.Context) (balancer.Table, error) {
	text, err := f.read()
	if err != nil {
		return balancer.Table{}, err
	}
	table, err := parseRecord(text, f.config.Format)
	if err != nil {
		return balancer.Table{}, fmt.Errorf("%s: %w", f.config.Path, err)
	}
	return table, nil
}

// read returns the text of the file, or nil if there is none.
func (f *File) read() ([]byte, error) {
	text, err := os.ReadFile(f.config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// Update writes the configuration of a table. It reloads the server only if the
// directives differ from those that the server has, so never for a change among
// unmatched endpoints.
func (f *File) Update(ctx context.Context, table balancer.Table) (reloaded bool, err error) {
	old, err := f.read()
	if err != nil {
		return false, err
	}
	var buf bytes.Buffer
	if err := writeRecord(&buf, table, f.config.Format); err != nil {
		return false, err
	}
	f.dialect.render(&buf, listenersOf(table, f.config.Bind))
	text := buf.Bytes()

	changed := !bytes.Equal(directives(old), directives(text))
	if changed {
		if err := f.validate(ctx, text); err != nil {
			return false, err
		}
	}
	// A first file with nothing to serve is for a server that has yet to start.
	changed = changed && (len(old) > 0 || len(table.Hosts()) > 0)
	if _, err := os.Stat(f.sidecar("reloading")); f.config.Reload != nil && (changed || err == nil) {
		err := f.writeAndReload(ctx, text, old)
		return err == nil, err
	}
	if bytes.Equal(old, text) {
		return false, nil
	}
	return false, files.WriteBytes(f.config.Path, text)
}

// writeAndReload leaves a marker until a reload has succeeded. After a kill or a
// failure nobody knows what the server has, and the marker makes the next
// update reload it, even from another process and with the same table.
func (f *File) writeAndReload(ctx context.Context, text, old []byte) error {
	marker := f.sidecar("reloading")
	if err := files.WriteBytes(marker, nil); err != nil {
		return err
	}
	if err := files.WriteBytes(f.config.Path, text); err != nil {
		return err
	}
	ctx, cancel := f.limit(ctx)
	defer cancel()
	if err := f.config.Reload(ctx); err != nil {
		return errors.Join(fmt.Errorf("reloading %s: %w", f.config.Format, err), f.restore(old))
	}
	_ = os.Remove(marker) // at worst, one reload too many
	return nil
}

func (f *File) restore(old []byte) error {
	if old == nil {
		return os.Remove(f.config.Path)
	}
	return files.WriteBytes(f.config.Path, old)
}

func (f *File) validate(ctx context.Context, text []byte) error {
	dir, err := os.MkdirTemp("", "reseat-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover does no harm
	candidate := filepath.Join(dir, "candidate.conf")
	if err := os.WriteFile(candidate, text, 0o600); err != nil {
		return err
	}
	if _, err := f.runProgram(ctx, f.dialect.checkArguments(candidate)...); err != nil {
		return fmt.Errorf("%s refuses the new configuration: %w", f.config.Format, err)
	}
	return nil
}

func (f *File) runProgram(ctx context.Context, arguments ...string) (output string, err error) {
	ctx, cancel := f.limit(ctx)
	defer cancel()
	return run(ctx, f.config.Program, arguments...)
}

func (f *File) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.config.Timeout, fmt.Errorf("no end after %v", f.config.Timeout))
}
