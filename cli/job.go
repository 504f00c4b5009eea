package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
)

// jobFunc plans a job. Its arguments are the command's, after the cluster.
type jobFunc func(ctx context.Context, c *cluster.Cluster, args []string, o cluster.Options) (*cluster.Result, error)

// jobRun is one use of a command that plans a job on a cluster.
type jobRun struct {
	*app
	*solveFlags
	cmd       *cobra.Command
	json, all bool
	after     string

	// files is how many of the arguments are files that the job reads.
	files int
	// adjust, unless it is nil, changes the cluster that --after writes.
	adjust func(*cluster.Cluster, *cluster.Result) error
	// encode prints the outcome under --json, and show adds a result to its page.
	encode func(io.Writer, planJSON) error
	show   func(*page, *cluster.Result)

	in               *input
	cluster          *cluster.Cluster
	solve            replay.Record
	reading, solving time.Duration
}

const jobExitCodes = "Exit codes: 0 a plan; 1 bad input or usage; 3 no plan exists; 4 undecided."

func (a *app) newJobRun(cmd *cobra.Command, f *solveFlags) *jobRun {
	r := &jobRun{app: a, solveFlags: f, cmd: cmd, files: 1}
	r.encode, r.show = printJSON, func(p *page, result *cluster.Result) { p.result(r.cluster, result) }
	return r
}

// jobCommand gives a command the flags of a job, and has it run that job.
func (a *app) jobCommand(cmd *cobra.Command, do jobFunc) *jobRun {
	r := a.newJobRun(cmd, &solveFlags{questionFlags: addLimitFlags(cmd)})
	r.addSearchFlags(cmd)
	r.addResultFlags(cmd)
	addJSONFlags(cmd, &r.json, &r.all)
	cmd.Flags().StringVar(&r.after, "after", "", "write the cluster as the plan leaves it to `FILE`")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := r.load(args); err != nil {
			return err
		}
		return r.deliver(r.plan(args[1:], do))
	}
	return r
}

func addJSONFlags(cmd *cobra.Command, json, all *bool) {
	cmd.Flags().BoolVar(json, "json", false, "print one JSON object, and no text")
	cmd.Flags().BoolVar(all, "all", false, "list everything, where a large cluster would get a summary")
}

// load checks the flags and the outputs, and reads the cluster.
func (r *jobRun) load(args []string) (err error) {
	if err := cmp.Or(r.questionFlags.check(), r.checkSearch()); err != nil {
		return err
	}
	outputs := []string{r.output, r.stats, r.record, r.after}
	onStdout := len(slices.DeleteFunc(slices.Clone(outputs), func(path string) bool { return textOutput(r.cmd, path) == r.cmd.OutOrStdout() }))
	if onStdout > 1 || onStdout == 1 && r.json {
		return errors.New("standard output can take only one of --json, --output, --after and --stats")
	}
	if err := checkOutputs(slices.Concat(args[:r.files], r.scripts), outputs...); err != nil {
		return err
	}
	began := time.Now()
	if r.in, err = r.readInput(r.cmd, args[0]); err != nil {
		return err
	}
	r.cluster, err = r.clusterOf(r.cmd, r.in)
	r.reading = time.Since(began)
	if r.after == "" {
		r.in.file = nil // whose syntax tree is many times as large as the cluster
	}
	return err
}

// clusterOptions returns what the flags and the plugins give a job.
func (a *app) clusterOptions(f *questionFlags) (o cluster.Options, err error) {
	o = cluster.Options{Codecs: a.codecs, Calls: a.plugins.Calls}
	if o.Now, err = parseNow(f.now, time.Now()); err != nil {
		return o, err
	}
	return o, f.setLimits(&o.Limits)
}

// plan runs the job within the time allowed.
func (r *jobRun) plan(args []string, do jobFunc) (*cluster.Result, error) {
	o, err := r.clusterOptions(r.questionFlags)
	if err != nil {
		return nil, err
	}
	o.Seed, o.Optimize, o.Record = r.seed, r.optimize, &r.solve
	if r.optimize {
		o.Budget = r.timeout
	}
	options, line := r.watchSearch(r.cmd, r.solveFlags, func(solver.Progress) string { return "improving the plan" })
	defer line.erase()
	ctx, cancel := r.withTimeout(r.cmd.Context())
	defer cancel()
	if o.Solver = options; line.shown() {
		o.OnProgress = line.setHeadway
	}
	began := time.Now()
	result, err := do(ctx, r.cluster, args, o)
	r.solving = time.Since(began)
	return result, inFile(r.in.path, err)
}

// planJSON is what --json prints of a job. Scripts depend on its names.
type planJSON struct {
	Actions    []cluster.Action `json:"actions"`
	Unresolved []string         `json:"unresolved"`
	Stuck      []cluster.Stuck  `json:"stuck"`
	Notes      []string         `json:"notes"`
}

// deliver writes the files of a job, then prints its outcome and returns its exit code.
func (r *jobRun) deliver(result *cluster.Result, err error) error {
	refusal, refused := errors.AsType[*cluster.Refusal](err)
	if err != nil && !refused {
		return err
	}
	unsaved := r.writeFiles(result, refusal) // which does not keep the user from seeing the outcome
	out := textOutput(r.cmd, r.output, r.stats, r.after)
	switch {
	case refused && r.json:
		err = r.encode(out, planJSON{Unresolved: refusalSentences(refusal), Stuck: refusal.Stuck})
	case refused:
		page := newPage(r.all).refusal(refusal, r.cmd.Flags().Lookup("partial") != nil)
		page.list("Notes", r.cluster.Notes) // such as why a node is unreachable
		err = page.print(out)
	case r.json:
		err = r.encode(out, planJSON{Actions: result.Actions, Unresolved: result.Unresolved, Notes: result.Notes})
	default:
		p := newPage(r.all)
		r.show(p, result)
		err = p.print(out)
	}
	if err = errors.Join(unsaved, err); err != nil || !refused {
		return err
	}
	if refusal.Proved() {
		return exitError{code: exitInvalid}
	}
	return exitError{code: exitUndecided}
}

func printJSON[T any](out io.Writer, value T) error {
	text, err := jsonv2.Marshal(value, jsonv2.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = out.Write(append(text, '\n'))
	}
	return err
}

// writeFiles writes those that are asked for, of a result or of a refusal.
func (r *jobRun) writeFiles(result *cluster.Result, refusal *cluster.Refusal) error {
	var failures []error
	write := func(path string, wanted bool, content func(io.Writer) error) {
		if path != "" && wanted {
			failures = append(failures, writeFile(r.cmd, path, content))
		}
	}
	planned := refusal == nil
	write(r.record, r.solve.Instance.Model != nil, func(w io.Writer) error { return r.solve.Write(w, r.codecs) })
	write(r.output, planned, func(w io.Writer) error {
		result.Plan.Unresolved = append([]string{}, result.Unresolved...)
		return result.Plan.Write(w, r.codecs)
	})
	write(r.after, planned, func(w io.Writer) error { return r.writeAfter(w, result) })
	write(r.stats, true, r.statsOf(result, refusal).write)
	return errors.Join(failures...)
}

func (r *jobRun) writeAfter(w io.Writer, result *cluster.Result) (err error) {
	after := r.cluster.After(result.Actions)
	if r.adjust != nil {
		if err := r.adjust(after, result); err != nil {
			return err
		}
	}
	if r.in.file != nil {
		return inFile(r.in.path, r.in.file.WriteAfter(w, after))
	}
	inst := r.in.instance
	inst.UnderWay = nil // the plan has them
	if inst.Model, err = (&plan.Plan{Origin: inst.Model, Actions: result.Plan.Actions}).Result(); err != nil {
		return err
	}
	return r.codecs.WriteInstance(w, inst)
}

func (r *jobRun) statsOf(result *cluster.Result, refusal *cluster.Refusal) stats {
	s := stats{Status: "feasible", ReadMS: milliseconds(r.reading), SolveMS: milliseconds(r.solving)}
	switch {
	case refusal != nil && refusal.Proved():
		s.Status = "infeasible"
	case refusal != nil:
		s.Status, s.Interrupted = "undecided", true
		if undecided, ok := errors.AsType[*solver.UndecidedError](refusal); ok {
			s.LowerBounds = undecided.Bound
		}
	case result.Solved != nil:
		solved := result.Solved
		s.Costs, s.LowerBounds, s.Interrupted = solved.Cost, solved.Bound, solved.Interrupted
		if solved.Optimal() {
			s.Status = "optimal"
		}
	}
	return s
}
