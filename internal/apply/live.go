package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plan/journal"
)

// progressPeriod is the least time between two lines on one action's progress.
const progressPeriod = 5 * time.Second

// Doubtful returns the actions of unknown outcome that are in neither Done nor Redo.
func (j *Job) Doubtful() ([]int, error) {
	state, err := journal.Read(j.Journal, j.Plan)
	return slices.DeleteFunc(state.Unknown, func(i int) bool { return slices.Contains(j.Done, i) || slices.Contains(j.Redo, i) }), err
}

// SettleByLooking adds each doubtful action to Done or to Redo, as the cluster shows
// it. The journal is left for Run to change.
func (j *Job) SettleByLooking(ctx context.Context, driver *cluster.Driver, doubtful []int) error {
	var unknown []int
	var reasons []error
	for _, i := range doubtful {
		done, err := driver.Settle(ctx, plan.Step{Index: i, Action: j.Plan.Actions[i]})
		switch {
		case err != nil:
			unknown, reasons = append(unknown, i), append(reasons, fmt.Errorf("action %d: %w", i, err))
		case done:
			j.Done = append(j.Done, i)
			fmt.Fprintf(j.Stdout, "%s: it has finished since the last run\n", j.describe(i))
		default:
			j.Redo = append(j.Redo, i)
			fmt.Fprintf(j.Stdout, "%s: it did not take place, and is still to run\n", j.describe(i))
		}
	}
	if len(unknown) > 0 {
		return &StoppedError{errors.Join(append(reasons, j.unknownOutcomes(unknown))...)}
	}
	return nil
}

// RunLive is Run on a platform, which first finishes the actions that ended after the last run.
func (j *Job) RunLive(ctx context.Context, driver *cluster.Driver) error {
	for _, i := range j.Done {
		driver.Finish(ctx, plan.Step{Index: i, Action: j.Plan.Actions[i]})
	}
	return j.Run(ctx, driver)
}

// RequireIdle keeps the actions of a run that is under way from passing for those of a killed one.
func (j *Job) RequireIdle() error {
	record, err := journal.Open(j.Journal, j.Plan)
	if err != nil {
		return err
	}
	return record.Close()
}

// ShowProgress returns what prints how far each action has come, for [cluster.Driver].
// It prints to the job's Stdout as that is at the time.
func (j *Job) ShowProgress() func(plan.Step, cluster.Progress) {
	type line struct {
		note string
		at   time.Time
	}
	var mu sync.Mutex
	last := make(map[int]line)
	return func(step plan.Step, p cluster.Progress) {
		mu.Lock()
		defer mu.Unlock()
		before := last[step.Index]
		news := p.Note != before.note
		if !news && (p.Total <= 0 || time.Since(before.at) < progressPeriod) {
			return
		}
		last[step.Index] = line{p.Note, time.Now()}
		writeProgress(j.Stdout, j.describe(step.Index), p)
	}
}

func writeProgress(w io.Writer, action string, p cluster.Progress) {
	var parts []string
	if p.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d%% of %s", 100*p.Done/p.Total, cluster.RoundBytes(p.Total)))
	}
	if p.Note != "" {
		parts = append(parts, printable.Line(p.Note))
	}
	if len(parts) > 0 {
		fmt.Fprintf(w, "  %s: %s\n", action, strings.Join(parts, ", "))
	}
}
