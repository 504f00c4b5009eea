package libvirt

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
)

// migrationFlags never has MigrateUnsafe.
//
// With MigratePeer2peer the source's daemon sees the migration through, whatever
// becomes of this process. Were the phases driven from here, a kill between two of
// them would leave the guest paused.
const migrationFlags = virt.MigrateLive | virt.MigratePeer2peer | virt.MigratePersistDest | virt.MigrateUndefineSource |
	virt.MigrateAbortOnError | virt.MigrateAutoConverge

const (
	// progressPeriod is how often the source is asked how far a migration has come.
	progressPeriod = 250 * time.Millisecond
	// abortTimeout is how long the source has to give a migration up.
	abortTimeout = time.Minute
)

// Can implements [cluster.Platform]: libvirt only migrates. It cannot switch a host,
// and has no definition of a guest that is new or whose host has failed.
func (p *Platform) Can(operation cluster.Operation) bool { return operation.Kind == plan.MigrateVM }

// Do implements [cluster.Platform].
func (p *Platform) Do(ctx context.Context, operation cluster.Operation, report func(cluster.Progress)) error {
	if !p.Can(operation) {
		return fmt.Errorf("libvirt cannot carry out %v", operation.Kind)
	}
	source, sourceErr := p.host(operation.From)
	target, targetErr := p.host(operation.To)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	// The connection outlasts ctx, to abort the migration and to hear that it has ended.
	lasting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(abortTimeout, hangUp) })()
	conn, domain, err := source.connectToGuest(lasting, operation.VM.ID)
	if err != nil {
		return fmt.Errorf("%s: %w", source.name, err)
	}
	defer conn.close()
	autostarts, err := conn.packAutostart(domain, source.name, target.name)
	if err != nil {
		return fmt.Errorf("%s: %w", source.name, err)
	}
	err = conn.migrate(ctx, domain, target, report)
	switch {
	case !autostarts:
		return err
	case err != nil:
		_ = conn.setReminder(domain, nil) // one that is left behind does nothing on this host
		return err
	}
	return p.Finish(lasting, operation)
}

// connectToGuest returns a connection, and the guest of that UUID.
func (h host) connectToGuest(ctx context.Context, id string) (*connection, virt.Domain, error) {
	uuid, err := parseUUID(id)
	if err != nil {
		return nil, virt.Domain{}, err
	}
	conn, err := h.connect(ctx)
	if err != nil {
		return nil, virt.Domain{}, err
	}
	domain, err := conn.DomainLookupByUUID(uuid)
	if err != nil {
		conn.close()
		return nil, virt.Domain{}, err
	}
	return conn, domain, nil
}

func (c *connection) migrate(ctx context.Context, domain virt.Domain, target host, report func(cluster.Progress)) error {
	flags := migrationFlags
	if target.tunnel {
		flags |= virt.MigrateTunnelled
	}
	ended := make(chan error, 1)
	go func() {
		_, err := c.DomainMigratePerform3Params(domain, virt.OptString{target.peerURI}, target.inbound, nil, flags)
		ended <- err
	}()
	for tick := time.Tick(progressPeriod); ; {
		select {
		case err := <-ended:
			switch {
			case err != nil && !isAnswer(err):
				return fmt.Errorf("the connection to the source was lost, so %w", plan.ErrOutcomeUnknown)
			case err != nil && ctx.Err() != nil:
				return fmt.Errorf("%w: %w", context.Cause(ctx), err)
			}
			return err
		case <-tick:
		}
		if ctx.Err() != nil {
			_ = c.DomainAbortJob(domain) // if it is too soon, the next tick tries again; if too late, no matter
		} else if progress, ok := c.progress(domain); ok {
			report(progress)
		}
	}
}

// progress counts what is left and not what was sent, since pages that change are sent again.
func (c *connection) progress(domain virt.Domain) (cluster.Progress, bool) {
	_, job, err := c.DomainGetJobStats(domain, 0)
	total, _ := parameters(job).number(virt.DomainJobDataTotal)
	remaining, _ := parameters(job).number(virt.DomainJobDataRemaining)
	progress := cluster.Progress{Done: total - remaining, Total: total}
	if throttle, _ := parameters(job).number(virt.DomainJobAutoConvergeThrottle); throttle > 0 {
		progress.Note = fmt.Sprintf("the guest is slowed by %d%%", throttle)
	}
	return progress, err == nil && total > 0
}

func parseUUID(text string) (virt.UUID, error) {
	bytes, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(bytes) != len(virt.UUID{}) {
		return virt.UUID{}, fmt.Errorf("the ID %q is not a guest's UUID", text)
	}
	return virt.UUID(bytes), nil
}
