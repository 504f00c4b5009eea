// Package provider puts a load balancer's tables into effect in HAProxy or
// nginx, through a configuration file that it owns.
//
// An update is checked by the server's own validator, written atomically, and
// then reloaded, and counts once the running server is seen to use it. If any of
// that fails, the old file stays. The file also lists every front end and back
// end in comments, so that a restart loses none.
package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/internal/files"
)

// dialect is what differs between servers.
type dialect interface {
	// render writes the directives that make the server do what the listeners
	// say, and answer the probe if there is one.
	render(w *bytes.Buffer, listeners []listener, p probe)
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
	f.removeScratch()
	return f, nil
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

// content is what one version of the file says.
type content struct {
	table     balancer.Table
	listeners []listener
	probe     probe
}

// Update writes the configuration of a table, and reports whether the server has
// reloaded it. A server that has the same directives already is not reloaded, so
// none is for a change among unmatched endpoints.
func (f *File) Update(ctx context.Context, table balancer.Table) (reloaded bool, err error) {
	old, err := f.read()
	if err != nil {
		return false, err
	}
	next := content{table, listenersOf(table, f.config.Bind), probeOf(old)}
	var rendered bytes.Buffer
	f.dialect.render(&rendered, next.listeners, next.probe)
	changed := !bytes.Equal(directives(old), rendered.Bytes())

	// A first file with nothing to serve is for a server that has yet to start.
	if f.config.Reload != nil && (len(old) > 0 || len(table.Hosts()) > 0) {
		inUse := f.serverUses(ctx, next.probe)
		if changed || !inUse {
			err := f.reload(ctx, table, old, inUse)
			return err == nil, err
		}
	}
	if changed {
		next.probe = probe{} // it stands for the old directives
		if err := f.validate(ctx, next); err != nil {
			return false, err
		}
	}
	return false, f.write(next, old)
}

// serverUses reports whether the server runs on the file as it is, which has that probe.
func (f *File) serverUses(ctx context.Context, p probe) bool {
	if _, err := os.Stat(f.marker()); err == nil {
		return false
	}
	return f.config.SkipConfirm || p.exists() && f.ask(ctx, p) == nil
}

// write replaces the old text of the file, unless c has the same.
func (f *File) write(c content, old []byte) error {
	var text bytes.Buffer
	if err := writeRecord(&text, c, f.config.Format); err != nil {
		return err
	}
	f.dialect.render(&text, c.listeners, c.probe)
	if bytes.Equal(old, text.Bytes()) {
		return nil
	}
	return files.WriteBytes(f.config.Path, text.Bytes())
}

func (f *File) runProgram(ctx context.Context, arguments ...string) (output string, err error) {
	ctx, cancel := limit(ctx, f.config.Timeout)
	defer cancel()
	return run(ctx, nil, f.config.Program, arguments...)
}
