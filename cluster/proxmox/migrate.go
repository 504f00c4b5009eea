package proxmox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	pve "github.com/luthermonson/go-proxmox"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
)

// Can implements [cluster.Platform]. The API can neither maintain a node nor take a guest from a dead one.
func (p *Platform) Can(operation cluster.Operation) bool { return operation.Kind == plan.MigrateVM }

// Do implements [cluster.Platform]. A guest that is already on its way to the
// target, as when HA moves it with a companion, is only followed there.
//
// If ctx ends, the migration goes on: only its owner may stop a task, and to
// stop one between its phases can leave the guest locked or down.
func (p *Platform) Do(ctx context.Context, operation cluster.Operation, report func(cluster.Progress)) error {
	if !p.Can(operation) {
		return fmt.Errorf("reseat cannot %s on Proxmox VE", operation.Kind)
	}
	guest, err := parseSID(operation.VM.ID)
	if err != nil {
		return err
	}
	m := &migration{Platform: p, guest: guest, from: operation.From, to: operation.To, report: report}
	if err := m.begin(ctx); err != nil {
		return err
	}
	return m.follow(ctx)
}

// migration is the move of one guest.
type migration struct {
	*Platform
	guest    ref
	from, to string
	report   func(cluster.Progress)

	earlier []task     // the guest's tasks that had ended before this migration
	request *taskWatch // the task that hands it to HA, if any
	task    *taskWatch // the task that moves the guest, once there is one
	takenUp bool       // HA has been seen at work on it
}

// stage is how far a migration has come.
type stage int

const (
	idle stage = iota // nothing shows it
	active
	arrived
)

func (m *migration) begin(ctx context.Context) error {
	tasks, err := m.listTasks(ctx)
	if err != nil {
		return err
	}
	m.earlier = slices.DeleteFunc(tasks, func(t task) bool { return t.Status == "RUNNING" })
	now, err := m.look(ctx)
	if err != nil || now != idle {
		return err
	}
	if err := m.check(ctx); err != nil {
		return err
	}
	err = m.post(ctx)
	switch status := statusOf(err); {
	case err == nil:
		return nil
	case status == 0 || status > http.StatusNotImplemented && status != pve.StatusNodeConnectFailed:
		m.report(cluster.Progress{Note: "no answer yet"}) // the request may have got through
		return nil
	}
	// A companion's migration may have taken the guest along since the look above.
	if now, _ := m.look(ctx); now != idle {
		return nil
	}
	return err
}

// check refuses a migration that would do what the plan does not say.
func (m *migration) check(ctx context.Context) error {
	if m.guest.kind == lxc && !m.settings.RestartContainers {
		return errors.New("a container must restart to move, which restartContainers allows")
	}
	guests, err := m.listGuests(ctx, m.from)
	if err != nil {
		return err
	}
	rules, err := m.readRules(ctx)
	if err != nil {
		return err
	}
	bundle := bundlesOf(rules).of(m.guest.sid())
	var moving int
	var size number
	for _, l := range guests {
		switch {
		case l.ref() == m.guest && !l.running() && l.Lock != "migrate":
			return errors.New("it has been stopped")
		case l.running() && slices.Contains(bundle, l.ref().sid()):
			moving, size = moving+1, size+l.MaxMem
		}
	}
	if moving < 2 {
		return nil
	}
	return m.checkRoom(ctx, bundle, size)
}

// checkRoom is for guests that HA moves all at once, though the plan may mean to make room for some later.
func (m *migration) checkRoom(ctx context.Context, bundle []string, size number) error {
	host, err := m.readHost(ctx, m.to)
	if err != nil {
		return err
	}
	guests, err := m.listGuests(ctx, m.to)
	if err != nil {
		return err
	}
	var allocated number
	for _, l := range guests {
		if l.running() && !slices.Contains(bundle, l.ref().sid()) {
			allocated += l.MaxMem
		}
	}
	if min(allocated, host.Memory.Used)+size > host.Memory.Total {
		return fmt.Errorf("HA would move its companions with it, and %s has no room yet for all their %s", m.to, cluster.RoundBytes(size.whole()))
	}
	return nil
}

func (m *migration) post(ctx context.Context) error {
	parameters := struct {
		Target     string `json:"target"`
		Online     int    `json:"online,omitempty"`
		LocalDisks int    `json:"with-local-disks,omitempty"`
		Restart    int    `json:"restart,omitempty"`
	}{Target: m.to}
	if m.guest.kind == lxc {
		parameters.Restart = 1
	} else {
		parameters.Online, parameters.LocalDisks = 1, 1
	}
	var upid pve.UPID
	path := m.guest.path(m.from) + "/migrate"
	err := m.api.request(ctx, path, func() error { return m.api.pve.Post(ctx, path, parameters, &upid) })
	if err != nil {
		return err
	}
	if watch := m.watch(m.from, string(upid)); strings.Contains(string(upid), ":hamigrate:") {
		m.request = watch
	} else {
		m.task = watch
	}
	return nil
}

// follow waits until the guest has arrived, the migration has failed, or nothing has shown it for too long.
func (m *migration) follow(ctx context.Context) error {
	lastSign := time.Now()
	for pause := m.newPause(); ; {
		now, err := m.look(ctx)
		_, unanswered := errors.AsType[*requestError](err)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%w: the migration goes on in Proxmox", plan.ErrOutcomeUnknown)
		case err != nil && !unanswered:
			return err
		case now == arrived:
			return nil
		case now == active:
			lastSign = time.Now()
		case time.Since(lastSign) > m.patience:
			return fmt.Errorf("%w: %w", plan.ErrOutcomeUnknown, cmp.Or(err, m.silence()))
		}
		_ = pause(ctx) // the next round sees that ctx has ended
	}
}

func (m *migration) silence() error {
	if m.task != nil {
		return fmt.Errorf("its task has ended, but it is not seen running on %s", m.to)
	}
	if m.request != nil {
		return fmt.Errorf("HA has not acted on the request for %v. It drops one that breaks its rules, and says why in `journalctl -u pve-ha-crm`", m.patience)
	}
	return fmt.Errorf("nothing has shown the migration for %v", m.patience)
}

// look returns the stage that the migration is at. An error that is no *requestError means that it has failed.
func (m *migration) look(ctx context.Context) (stage, error) {
	manager, err := m.readManager(ctx)
	if err != nil {
		return idle, err
	}
	service := manager.Status.Services[m.guest.sid()]
	if err := m.refreshTasks(ctx); err != nil {
		return idle, err
	}
	switch {
	case service.moving() && string(service.Target) != m.to:
		return idle, fmt.Errorf("HA is moving it to %s", service.Target)
	case m.task != nil && !m.task.ended && m.task.target != "" && m.task.target != m.to:
		return idle, fmt.Errorf("it is already migrating to %s", m.task.target)
	case m.task != nil && !m.task.ended:
		m.takenUp = m.takenUp || service.moving()
		m.report(m.task.progress)
		return active, nil
	case service.moving():
		m.takenUp = true
		m.report(cluster.Progress{Note: "waiting for HA"})
		return active, nil
	}
	return m.lookAtTarget(ctx)
}

// lookAtTarget is for when neither a task nor HA is at work on the guest.
func (m *migration) lookAtTarget(ctx context.Context) (stage, error) {
	guests, err := m.listGuests(ctx, m.to)
	if err != nil {
		if m.task != nil && m.task.failure() != nil {
			return idle, m.task.failure() // most likely for the same reason
		}
		return idle, err
	}
	i := slices.IndexFunc(guests, func(l listedGuest) bool { return l.ref() == m.guest })
	switch {
	case i >= 0 && guests[i].running() && guests[i].Lock != "migrate":
		return arrived, nil // even if the task then failed to clean up
	case m.task != nil && m.task.failure() != nil:
		return idle, m.task.failure()
	case m.request != nil && m.request.failure() != nil:
		return idle, m.request.failure()
	case i < 0 && m.takenUp && m.task == nil:
		return idle, fmt.Errorf("HA gave the migration up, and says why in `journalctl -u pve-ha-lrm` on %s", m.from)
	case m.request != nil && m.task == nil:
		m.report(cluster.Progress{Note: "queued"})
	}
	return idle, nil
}

// refreshTasks finds the task that moves the guest if it is not known yet, as when HA starts it.
func (m *migration) refreshTasks(ctx context.Context) error {
	if m.request != nil && !m.request.ended {
		if err := m.request.refresh(ctx); err != nil {
			return err
		}
	}
	if m.task == nil {
		tasks, err := m.listTasks(ctx)
		if err != nil {
			return err
		}
		isOld := func(t task) bool {
			return slices.ContainsFunc(m.earlier, func(old task) bool { return old.UPID == t.UPID })
		}
		if tasks = slices.DeleteFunc(tasks, isOld); len(tasks) == 0 {
			return nil
		}
		m.task = m.watch(m.from, tasks[0].UPID)
	}
	if m.task.ended {
		return nil
	}
	return m.task.refresh(ctx)
}

// listTasks returns the guest's latest migrations from its source, the newest first.
func (m *migration) listTasks(ctx context.Context) ([]task, error) {
	var tasks []task
	err := m.api.get(ctx, fmt.Sprintf("%s/tasks?source=all&vmid=%d", nodePath(m.from), m.guest.id), &tasks)
	return slices.DeleteFunc(tasks, func(t task) bool { return !t.migrates() }), err
}
