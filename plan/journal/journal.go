// Package journal records a running plan on disk, so that after a kill the run
// can resume without repeating a finished action.
//
// A journal is JSON Lines: a header with the format's version and a fingerprint
// of the plan, then a line each time that an action starts, finishes or fails.
// An action starts only once its line is on the disk.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/plan"
)

// Journal is the journal of one plan, open for writing.
type Journal struct {
	file *os.File
	lock *flock.Flock

	mu     sync.Mutex
	stages []plan.Stage
	broken error // the first failure to write
}

// State is what a journal says of a plan's actions, by ascending index.
type State struct {
	Finished []int
	// Unknown has those that started and have no recorded end. Someone must look
	// at the cluster, and then call Settle.
	Unknown []int
}

// Read returns the state of a plan's journal, which need not exist, and changes nothing.
func Read(path string, p *plan.Plan) (State, error) {
	c, err := load(path, p)
	return stateOf(c.stages), err
}

// Open returns the journal of a plan, locked against other runs until Close. It
// starts a new one if the file is missing or empty, or is the journal of another
// plan that ran to its end. It refuses any other file.
func Open(path string, p *plan.Plan) (*Journal, error) {
	if _, err := load(path, p); err != nil { // before leaving a lock beside someone else's file
		return nil, err
	}
	dir, name := filepath.Split(path)
	lock, err := files.NewLock(filepath.Join(dir, "."+name+".lock"), path)
	if err != nil {
		return nil, fmt.Errorf("locking the journal %s: %w", path, err)
	}
	j := &Journal{lock: lock}
	if locked, err := j.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the journal %s: %w", path, err)
	} else if !locked {
		return nil, fmt.Errorf("the journal %s is in use: another run is under way", path)
	}
	if err := j.open(path, p); err != nil {
		return nil, errors.Join(err, j.lock.Unlock())
	}
	return j, nil
}

func (j *Journal) open(path string, p *plan.Plan) error {
	c, err := load(path, p)
	if err != nil {
		return err
	}
	j.stages = c.stages
	if j.file, err = files.OpenLog(path); err != nil {
		return err
	}
	if err = os.Truncate(path, int64(c.keep)); err == nil {
		_, err = j.file.Write(c.missing)
	}
	if err != nil {
		return errors.Join(err, j.file.Close())
	}
	return nil
}

func load(path string, p *plan.Plan) (content, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return content{}, fmt.Errorf("the journal %s is not a regular file", path)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return content{}, err
	}
	c, err := parse(text, p)
	if err != nil {
		return content{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// State returns what the journal says now.
func (j *Journal) State() State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return stateOf(j.stages)
}

func stateOf(stages []plan.Stage) (s State) {
	for i, stage := range stages {
		switch stage {
		case plan.Finished:
			s.Finished = append(s.Finished, i)
		case plan.Started:
			s.Unknown = append(s.Unknown, i)
		}
	}
	return s
}

// Settle records what became of an action whose outcome is unknown. If it did
// not finish, the next run carries it out.
func (j *Journal) Settle(action int, finished bool) error {
	if finished {
		return j.record(action, plan.Finished)
	}
	return j.record(action, plan.Failed)
}

// Wrap returns a driver that has next carry each action out, and records it. It
// refuses an action that has finished, or whose outcome is unknown. It is a
// [plan.Awaiter] if next is one.
func (j *Journal) Wrap(next plan.Driver) plan.Driver {
	if awaiter, ok := next.(plan.Awaiter); ok {
		return awaitingDriver{j.recorded(next.Do), j.recorded(awaiter.Await)}
	}
	return j.recorded(next.Do)
}

type awaitingDriver struct {
	plan.Driver
	await plan.DriverFunc
}

func (d awaitingDriver) Await(ctx context.Context, step plan.Step) error { return d.await(ctx, step) }

func (j *Journal) recorded(do plan.DriverFunc) plan.DriverFunc {
	return func(ctx context.Context, step plan.Step) error {
		if err := j.record(step.Index, plan.Started); err != nil {
			return err
		}
		err := do(ctx, step)
		if !errors.Is(err, plan.ErrOutcomeUnknown) {
			// The run must learn the true outcome even if it cannot be recorded.
			// That failure stops the next action, and Close returns it.
			_ = j.Settle(step.Index, err == nil)
		}
		return err
	}
}

func (j *Journal) record(action int, stage plan.Stage) error {
	if err := j.write(entry{action, stage}); err != nil {
		return err
	}
	err := j.file.Sync() // unlocked, so that parallel actions share the wait
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.note(err)
}

func (j *Journal) write(e entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.broken != nil {
		return j.broken
	}
	if err := e.advance(j.stages); err != nil {
		return err
	}
	_, err := j.file.Write(e.line())
	return j.note(err)
}

// note returns the first failure to write: after one, the file may end in half
// a line, and takes no more. The caller holds mu.
func (j *Journal) note(err error) error {
	if j.broken == nil && err != nil {
		j.broken = fmt.Errorf("writing the journal: %w", err)
	}
	return j.broken
}

// Close releases the journal, and returns any failure to write it. The file stays.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return errors.Join(j.broken, j.file.Close(), j.lock.Unlock())
}
