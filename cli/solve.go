package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
)

type solveFlags struct {
	*questionFlags
	optimize, trace bool
	timeout         time.Duration
	seed            uint64
	output, stats   string
	record          string
}

func (a *app) solveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solve FILE",
		Short: "Plan the actions that make an instance's constraints hold",
		Long: `Solve reads an instance or a cluster file ("-" is standard input) and prints a
plan that is safe at every instant, or the constraints that cannot hold together.

It returns the first good plan. With --optimize it improves the plan until it is
proved optimal or time is up; Ctrl-C keeps the best so far.

Exit codes: 0 a plan; 1 bad input or usage; 3 no plan exists; 4 undecided.`,
		Example: `  reseat solve cluster.json --output plan.json
  reseat solve cluster.json --optimize --timeout 10s --stats stats.json
  reseat solve cluster.json --drain n2 --per-node 2
  reseat solve cluster.json --objective balance --max-moves 20
  reseat solve cluster.json --script rules.btrp --include lib`,
		Args: arguments("FILE"),
	}
	f := &solveFlags{questionFlags: addQuestionFlags(cmd)}
	f.addSearchFlags(cmd)
	f.addResultFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("drain", a.completeNodes) // which fails only for a flag that does not exist
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.solve(cmd, args[0], f) }
	return cmd
}

// addSearchFlags adds the flags that say how to search.
func (f *solveFlags) addSearchFlags(cmd *cobra.Command) {
	set := cmd.Flags()
	set.BoolVar(&f.optimize, "optimize", false, "improve the plan until it is proved optimal or time is up")
	set.DurationVar(&f.timeout, "timeout", 30*time.Second, "stop searching after `DURATION`; 0 for never")
	set.Uint64Var(&f.seed, "seed", 0, "seed the search with `N`; the same seed gives the same plan")
	set.StringVar(&f.record, "record", "", "save the solve to `FILE`, for reseat replay")
}

func (f *solveFlags) checkSearch() error {
	if f.timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	if f.record == standardStream {
		return errors.New("--record needs a file")
	}
	return nil
}

// addResultFlags adds the flags that say what to write of a solve.
func (f *solveFlags) addResultFlags(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVarP(&f.output, "output", "o", "", "write the plan as JSON to `FILE`; gzipped if it ends in .gz; - for standard output")
	set.StringVar(&f.stats, "stats", "", "write the outcome, the cost and the timings as JSON to `FILE`")
	set.BoolVar(&f.trace, "trace", false, "log what the solver does to standard error")
}

// solverOptions returns the plugins' injectors, and the trace if it is asked for.
func (a *app) solverOptions(cmd *cobra.Command, trace bool) []solver.Option {
	options := []solver.Option{solver.With(a.plugins.Bindings...)}
	if trace {
		handler := slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelDebug})
		options = append(options, solver.Trace(slog.New(handler)))
	}
	return options
}

func (a *app) solve(cmd *cobra.Command, path string, f *solveFlags) error {
	if err := cmp.Or(f.checkSearch(), f.check()); err != nil {
		return err
	}
	if err := checkOutputs(append([]string{path}, f.scripts...), f.output, f.stats, f.record); err != nil {
		return err
	}
	began := time.Now()
	in, err := a.readInput(cmd, path)
	if err != nil {
		return err
	}
	if in.file != nil {
		return a.solveCluster(cmd, in, f, began)
	}
	q, err := a.question(cmd, in.instance, f.questionFlags)
	if err != nil {
		return err
	}
	recycleAfterReading(q.Model)
	o := outcome{question: q, reading: time.Since(began)}
	a.search(cmd, f, &o)
	if invalid, ok := errors.AsType[*solver.InvalidError](o.err); ok {
		return fmt.Errorf("%s: %w", inputName(path), q.withSource(invalid.Err))
	}
	var unsaved error // which does not keep the user from seeing the outcome
	if f.record != "" {
		unsaved = writeFile(cmd, f.record, func(w io.Writer) error { return o.record.Write(w, a.codecs) })
	}
	return cmp.Or(unsaved, a.deliver(cmd, o, f.output, f.stats))
}

// solveCluster is solve for a cluster file.
func (a *app) solveCluster(cmd *cobra.Command, in *input, f *solveFlags, began time.Time) (err error) {
	r := a.newJobRun(cmd, f)
	r.in, r.all = in, true
	if r.cluster, err = a.clusterOf(cmd, in); err != nil {
		return err
	}
	r.reading, in.file = time.Since(began), nil
	job := cluster.SolveJob{Offline: f.drain}
	if job.Objective, err = a.objective(nil, nil, f.questionFlags); err != nil {
		return err
	}
	return r.deliver(r.plan(nil, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		return cluster.Solve(ctx, c, job, o)
	}))
}

// watchSearch returns the options of a search, and the line that shows its progress.
func (a *app) watchSearch(cmd *cobra.Command, f *solveFlags, describe func(solver.Progress) string) ([]solver.Option, *progressLine) {
	options := a.solverOptions(cmd, f.trace)
	if f.trace {
		return options, new(progressLine)
	}
	line := startProgress(cmd.ErrOrStderr(), "searching")
	if f.optimize && line.shown() {
		options = append(options, solver.OnProgress(func(p solver.Progress) {
			line.set(describe(p) + " (Ctrl-C keeps it)")
			line.draw()
		}))
	}
	return options, line
}

func (f *solveFlags) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, f.timeout)
}

func (a *app) search(cmd *cobra.Command, f *solveFlags, o *outcome) {
	legend := sync.OnceValue(o.Legend)
	options, line := a.watchSearch(cmd, f, func(p solver.Progress) string { return legend().Describe(p.Cost) })
	defer line.erase()
	ctx, cancel := f.withTimeout(cmd.Context())
	defer cancel()
	began := time.Now()
	o.record = replay.Record{Instance: o.Instance, Optimize: f.optimize, Seed: f.seed}
	if f.optimize {
		o.record.Budget = f.timeout
	}
	o.result, o.err = o.record.Capture(ctx, options...)
	o.solving = time.Since(began)
}
