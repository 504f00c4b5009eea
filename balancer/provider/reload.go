package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/internal/files"
)

const (
	// The pause between two questions to a probe doubles from firstPoll to longestPoll.
	firstPoll   = 5 * time.Millisecond
	longestPoll = 200 * time.Millisecond
	// A reload that is not confirmed is asked for again after firstRepeat, and then
	// at doubling intervals: HAProxy ignores its signal while it is reloading.
	firstRepeat = 500 * time.Millisecond
	// handover is the wait for old processes that cannot be watched. nginx has its
	// old workers take clients for 100 ms after it starts the new ones.
	handover = 300 * time.Millisecond
)

// ErrUnconfirmed is wrapped by the error of an update whose reload succeeded, but
// that the server was not seen to use.
var ErrUnconfirmed = errors.New("the server is not seen to use the new configuration")

// reload replaces the old file by that of a table, and has the server use it.
// inUse says whether the server is known to be running on the old file.
func (f *File) reload(ctx context.Context, table balancer.Table, old []byte, inUse bool) error {
	if f.config.Confirm != nil || f.config.SkipConfirm { // the server's addresses are not this host's
		_, err := f.switchTo(ctx, table, nil, old, probe{})
		return err
	}
	before, err := parseRecord(old, f.config.Format)
	if err != nil {
		return fmt.Errorf("%s: %w", f.config.Path, err)
	}
	var current probe
	if inUse {
		current = probeOf(old)
	}

	wanted, open := listenersOf(table, f.config.Bind), listenersOf(before, f.config.Bind)
	blocked, certain := unavailablePort(wanted, open)
	if blocked != nil && len(old) > 0 && (!inUse || blocked.Address.Port() == current.address.Port()) {
		// The server itself may hold the port, for an older file or for its probe.
		if current, err = f.switchTo(ctx, before, table.FrontEnds(), old, current); err != nil {
			return err
		}
		blocked, certain = unavailablePort(wanted, open)
	}
	// To try would do harm: HAProxy pauses all its listeners while it waits for a port.
	if blocked != nil && certain && current.exists() {
		return errors.Join(blocked, f.restore(old))
	}

	_, err = f.switchTo(ctx, table, nil, old, current)
	if errors.Is(err, ErrUnconfirmed) && blocked != nil {
		return fmt.Errorf("%w; perhaps it %s", err, blocked.Error()) // not wrapped: the server was not left alone
	}
	return err
}

// switchTo validates and installs a table, and returns its probe, which keeps off
// the ports of the reserved front ends.
func (f *File) switchTo(ctx context.Context, table balancer.Table, reserved []balancer.FrontEnd, old []byte, outgoing probe) (_ probe, err error) {
	next := content{table: table, listeners: listenersOf(table, f.config.Bind)}
	if !f.config.SkipConfirm {
		if next.probe, err = newProbe(slices.Concat(table.FrontEnds(), reserved)); err != nil {
			return probe{}, err
		}
	}
	if err := f.validate(ctx, next); err != nil {
		return probe{}, err
	}
	return next.probe, f.install(ctx, next, old, outgoing)
}

// install leaves a marker until a reload has succeeded. After a kill or a failure
// nobody knows what the server has, and the marker makes the next update reload
// it, even from another process and with the same table.
func (f *File) install(ctx context.Context, next content, old []byte, outgoing probe) error {
	if err := files.WriteBytes(f.marker(), nil); err != nil {
		return err
	}
	if err := f.write(next, nil); err != nil {
		return err
	}
	if err := f.runReload(ctx); err != nil {
		return errors.Join(err, f.restore(old))
	}
	if err := f.confirm(ctx, next.probe, outgoing); err != nil {
		unrestored := f.restore(old)
		if unrestored == nil && len(old) > 0 {
			_ = f.runReload(ctx) // in case the server did load the new file, unseen
		}
		return errors.Join(err, unrestored)
	}
	_ = os.Remove(f.marker()) // at worst, one reload too many
	return nil
}

func (f *File) marker() string { return f.sidecar("reloading") }

func (f *File) restore(old []byte) error {
	if old == nil {
		return os.Remove(f.config.Path)
	}
	return files.WriteBytes(f.config.Path, old)
}

func (f *File) runReload(ctx context.Context) error {
	ctx, cancel := limit(ctx, f.config.Timeout)
	defer cancel()
	if err := f.config.Reload(ctx); err != nil {
		return fmt.Errorf("reloading %s: %w", f.config.Format, err)
	}
	return nil
}

// confirm returns once the incoming probe answers and the outgoing one has closed.
func (f *File) confirm(ctx context.Context, incoming, outgoing probe) error {
	if !incoming.exists() {
		return nil
	}
	interval := firstRepeat
	repeatAt := time.Now().Add(interval)
	err := f.await(ctx, func() error {
		err := f.ask(ctx, incoming)
		if err != nil && time.Now().After(repeatAt) {
			err = errors.Join(err, f.runReload(ctx))
			interval *= 2
			repeatAt = time.Now().Add(interval)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case !outgoing.exists():
		return sleep(ctx, handover)
	}
	return f.await(ctx, func() error {
		if outgoing.refuses() {
			return nil
		}
		return errors.New("a process with the old one still takes clients")
	})
}

// ask returns nil if the server answers a probe.
func (f *File) ask(ctx context.Context, p probe) error {
	if f.config.Confirm == nil {
		return fetch(ctx, p.url())
	}
	ctx, cancel := limit(ctx, f.config.ConfirmTimeout)
	defer cancel()
	return f.config.Confirm(ctx, p.url())
}

// await calls check until it returns nil, or the time to confirm is up.
func (f *File) await(ctx context.Context, check func() error) error {
	deadline := time.Now().Add(f.config.ConfirmTimeout)
	for pause := firstPoll; ; pause = min(2*pause, longestPoll) {
		last := time.Now().After(deadline)
		err := check()
		if err == nil {
			return nil
		} else if last {
			return fmt.Errorf("%w after %v: %w", ErrUnconfirmed, f.config.ConfirmTimeout, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
