package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
)

// live reports whether the cluster file names a platform.
func (r *application) live() bool { return r.trial.in.platform != nil }

// liveDriver returns the driver for the cluster as it was last read.
func (r *application) liveDriver() *cluster.Driver {
	driver := cluster.NewDriver(r.trial.in.platform, r.trial.cluster, r.job.Plan)
	driver.Timeout, driver.OnProgress = r.command.Timeout, r.job.ShowProgress()
	if len(r.command.Words) > 0 {
		driver.Fallback = r.command
	}
	return driver
}

// loadLive is loadForCluster for a platform, which can tell what a killed run has left.
func (r *application) loadLive() error {
	r.job.Plan, r.job.Stdout = r.trial.plan.Plan, r.cmd.OutOrStdout()
	doubtful, err := r.job.Doubtful()
	if err != nil {
		return err
	}
	if len(doubtful) == 0 {
		return r.verifyLive()
	}
	if !r.dryRun {
		if err := r.job.RequireIdle(); err != nil {
			return err
		}
	}
	if err := r.job.SettleByLooking(r.cmd.Context(), r.liveDriver(), doubtful); err != nil {
		return err
	}
	return r.readAndVerify()
}

func (r *application) readAndVerify() (err error) {
	if r.trial.cluster, err = r.clusterOf(r.cmd, r.trial.in); err != nil {
		return err
	}
	return r.verifyLive()
}

func (r *application) verifyLive() error {
	finished, err := r.job.Finished()
	if err != nil {
		return err
	}
	if err := r.refuseSpentJournal(finished); err != nil {
		return err
	}
	r.job.Plan, err = r.trial.checkCluster(slices.Concat(finished, r.draggedAlong(finished)))
	return err
}

// refuseSpentJournal keeps a plan that was made anew, and came out as the last one,
// from passing for done. A roll may well end where it began.
func (r *application) refuseSpentJournal(finished []int) error {
	t := r.trial
	if len(finished) < len(t.plan.Actions) || len(t.plan.Named(t.cluster)) == 0 || t.plan.Maintains() {
		return nil
	}
	if _, stale := t.runnable(nil); stale == nil {
		return fmt.Errorf("%s says that this plan has run, but the cluster is as it was before: delete the journal to run the plan again", r.job.Journal)
	}
	return nil
}

// draggedAlong returns the migrations that an earlier run never started, though their
// VMs have arrived: a platform may move a VM with the one that it must stay beside.
func (r *application) draggedAlong(finished []int) (dragged []int) {
	if len(finished) == 0 {
		return nil
	}
	p, left := r.job.Plan, make(map[string][]int)
	for _, i := range r.left(finished) {
		if a := p.Actions[i]; !a.Kind.OnNode() {
			left[p.Origin.VMName(a.VM)] = append(left[p.Origin.VMName(a.VM)], i)
		}
	}
	for _, vm := range r.trial.cluster.VMs {
		if len(left[vm.Name]) != 1 || vm.State != cluster.Running || vm.MovingTo != "" {
			continue
		}
		if a := p.Actions[left[vm.Name][0]]; a.Kind == plan.MigrateVM && vm.Node == p.Origin.NodeName(a.To) {
			dragged = append(dragged, left[vm.Name][0])
		}
	}
	return dragged
}

// left returns the indexes of the actions that are not among the finished ones.
func (r *application) left(finished []int) (left []int) {
	done := make([]bool, len(r.job.Plan.Actions))
	for _, i := range finished {
		done[i] = true
	}
	for i := range done {
		if !done[i] {
			left = append(left, i)
		}
	}
	return left
}

// approve returns nil if all that is left of the plan can be carried out, and the user wants it to be.
func (r *application) approve() error {
	finished, err := r.job.Finished()
	if err != nil {
		return err
	}
	p, driver := r.job.Plan, r.liveDriver()
	for _, i := range r.left(finished) {
		if !driver.Can(p.Actions[i]) {
			return fmt.Errorf("the platform cannot %s: end the command line with -- COMMAND, which carries such actions out", p.Actions[i].Describe(p.Origin))
		}
	}
	actions := r.trial.plan.Named(r.trial.cluster, finished...)
	page := newPage(true)
	page.actions(r.trial.cluster, actions)
	page.list("Notes", r.trial.cluster.Notes)
	if err := page.print(r.cmd.OutOrStdout()); err != nil || r.yes {
		return err
	}
	if input, ok := r.cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(input.Fd())) {
		return errors.New("nothing was done: there is no terminal to ask at, so give --yes to carry the plan out")
	}
	if len(actions) == 0 {
		return nil
	}
	if err := r.ask(); err != nil {
		return err
	}
	return r.readAndVerify() // the question may have waited for hours
}

func (r *application) ask() error {
	fmt.Fprint(r.cmd.ErrOrStderr(), "\nCarry this out? [y/N] ")
	// An input that ends, and Ctrl-C, are a no.
	reply, err := readFile(r.cmd, standardStream, func(input io.Reader) (string, error) { return bufio.NewReader(input).ReadString('\n') })
	if reply = strings.ToLower(strings.TrimSpace(reply)); err != nil || reply != "y" && reply != "yes" {
		return errors.New("nothing was done")
	}
	return nil
}
