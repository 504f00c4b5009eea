package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/bench"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

type benchFlags struct {
	instance, list, output, peer string
	optimize                     bool
	timeout, peerTimeout         int // seconds
	verbosity                    int
}

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench (-i FILE | -l LIST)",
		Short: "Time the solver, and another beside it, on instances",
		Long: `Bench solves each instance, adds a row to scheduler.csv and saves the plan. It
takes the flags of BtrPlace's launcher, and replaces no file.

With --peer it also runs another solver on each file, without a shell. In that
command, {} is the instance, and {plan} is where it may write a plan for reseat
to judge. To have its solve timed apart from its start, it prints solve_ms=12.5.

Exit codes: 0 each instance was run, whatever the answer; 1 bad input or usage.`,
		Example: `  reseat bench -i cluster.json -o results
  reseat bench -l instances.txt -m -t 10 -o results
  reseat bench -l instances.txt -o results --peer 'java -jar other.jar {} {plan}'`,
	}
	var f benchFlags
	set := cmd.Flags()
	set.StringVarP(&f.instance, "instance", "i", "", "solve the instance in `FILE`")
	set.StringVarP(&f.list, "list", "l", "", "solve the files that `LIST` names, one a line")
	set.StringVarP(&f.output, "output", "o", ".", "write scheduler.csv and the plans in `DIR`")
	set.BoolVarP(&f.optimize, "optimize", "m", false, "improve each plan until it is proved optimal or time is up")
	set.IntVarP(&f.timeout, "timeout", "t", 30, "stop each search after `SECONDS`; 0 for never")
	set.BoolP("repair", "r", false, "has no effect: every solve starts from what must move")
	set.CountVarP(&f.verbosity, "verbose", "v", "print each plan or conflict; -v 2 also logs what the solver does")
	set.StringVar(&f.peer, "peer", "", "also time `COMMAND` on each file")
	set.IntVar(&f.peerTimeout, "peer-timeout", 600, "kill the peer after `SECONDS`; 0 for never")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && f.verbosity > 0 { // the launcher's "-v 2"
			if level, err := strconv.Atoi(args[0]); err == nil {
				f.verbosity, args = level, args[1:]
			}
		}
		if err := arguments()(cmd, args); err != nil {
			return err
		}
		if err := f.check(cmd); err != nil {
			return usageError(cmd, err)
		}
		return a.bench(cmd, f)
	}
	return cmd
}

func (f benchFlags) check(cmd *cobra.Command) error {
	switch {
	case (f.instance == "") == (f.list == ""):
		return errors.New("give either -i FILE or -l LIST")
	case f.instance == standardStream:
		return errors.New("-i needs a file, not standard input")
	case min(f.timeout, f.peerTimeout) < 0 || max(f.timeout, f.peerTimeout) > math.MaxInt32:
		return fmt.Errorf("a timeout must be between 0 and %d seconds", math.MaxInt32)
	case cmd.Flags().Changed("peer-timeout") && !cmd.Flags().Changed("peer"):
		return errors.New("--peer-timeout needs --peer")
	}
	return nil
}

func (f benchFlags) instances(cmd *cobra.Command) ([]string, error) {
	if f.list != "" {
		return readFile(cmd, f.list, bench.ReadList)
	}
	path, err := bench.InstancePath(f.instance)
	return []string{path}, err
}

func (a *app) bench(cmd *cobra.Command, f benchFlags) error {
	paths, err := f.instances(cmd)
	if err != nil {
		return err
	}
	harness := bench.Harness{
		Solver: benchedSolver{a, cmd, f},
		Dir:    f.output,
		Stdout: cmd.OutOrStdout(),
		Stderr: cmd.ErrOrStderr(),
	}
	if cmd.Flags().Changed("peer") {
		harness.Peer, err = bench.ParsePeer(f.peer, time.Duration(f.peerTimeout)*time.Second)
		if err != nil {
			return fmt.Errorf("--peer: %w", err)
		}
	}
	err = harness.Run(cmd.Context(), paths)
	if errors.Is(err, bench.ErrBadInstance) {
		return exitError{code: exitBadInput}
	}
	return err
}

// benchedSolver has the harness time what reseat solve does.
type benchedSolver struct {
	app   *app
	cmd   *cobra.Command
	flags benchFlags
}

func (s benchedSolver) ReadInstance(path string) (constraint.Instance, error) {
	inst, err := s.app.readInstance(s.cmd, path)
	if err == nil {
		recycleAfterReading(inst.Model)
	}
	return inst, err
}

func (s benchedSolver) ReadPlan(path string) (*plan.Plan, error) { return s.app.readPlan(s.cmd, path) }

func (s benchedSolver) WritePlan(w io.Writer, p *plan.Plan) error {
	return s.app.codecs.WritePlan(w, p)
}

func (s benchedSolver) Solve(inst constraint.Instance) (*solver.Result, error) {
	f := s.flags
	o := outcome{question: &question{Instance: inst}}
	s.app.search(s.cmd, &solveFlags{optimize: f.optimize, timeout: time.Duration(f.timeout) * time.Second, trace: f.verbosity > 1}, &o)
	return o.result, o.err
}

func (s benchedSolver) Show(inst constraint.Instance, result *solver.Result, failure error) error {
	if s.flags.verbosity == 0 {
		return nil
	}
	err := s.app.deliver(s.cmd, outcome{question: &question{Instance: inst}, result: result, err: failure}, "", "")
	if errors.As(err, new(exitError)) { // any answer will do
		return nil
	}
	return err
}
