package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/internal/printable"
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
		return readFile(cmd, f.list, readList)
	}
	return []string{plainPath(f.instance)}, checkInstance(f.instance)
}

// readList reads paths, one a line. They are checked now, rather than hours into a run.
func readList(r io.Reader) (paths []string, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		path := strings.TrimSpace(lines.Text())
		if path == "" || strings.HasPrefix(path, "#") {
			continue
		}
		if err := checkInstance(path); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		paths = append(paths, plainPath(path))
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, errors.New("a line is too long to be a path; for one instance, use -i")
	} else if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("it names no instance")
	}
	return paths, nil
}

func checkInstance(path string) error {
	info, err := os.Stat(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%.200q: %w", path, cause.Err)
	}
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a regular file", path)
	}
	return err
}

// plainPath keeps a command from taking a path for an option, and a spreadsheet for a formula.
func plainPath(path string) string {
	if strings.IndexAny(path, "-+=@\t\r") == 0 {
		return "./" + path
	}
	return path
}

// benchRun is one run of the command.
type benchRun struct {
	*app
	benchFlags
	cmd     *cobra.Command
	rival   *peerCommand // nil without --peer
	results *benchResults
}

func (a *app) bench(cmd *cobra.Command, f benchFlags) (err error) {
	run := benchRun{app: a, benchFlags: f, cmd: cmd}
	paths, err := f.instances(cmd)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("peer") {
		if run.rival, err = parsePeer(f.peer, time.Duration(f.peerTimeout)*time.Second); err != nil {
			return fmt.Errorf("--peer: %w", err)
		}
	}
	if run.results, err = openResults(f.output); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, run.results.close()) }()
	return run.all(paths)
}

// all goes on past an instance that is at fault.
func (b benchRun) all(paths []string) error {
	var rows []benchRow
	code := 0
	for _, path := range paths {
		row, err := b.measure(path)
		switch {
		case b.cmd.Context().Err() != nil:
			return fmt.Errorf("interrupted after %d of %d instances", len(rows), len(paths))
		case err != nil:
			row.status, code = "error", exitBadInput
			fmt.Fprintln(b.cmd.ErrOrStderr(), "reseat:", printable.Text(err.Error()))
		}
		if err := b.results.add(row); err != nil {
			return err
		}
		fmt.Fprintln(b.cmd.OutOrStdout(), printable.Line(row.String()))
		rows = append(rows, row)
	}
	return answer(b.cmd.OutOrStdout(), compareWithPeer(rows), code)
}

func (b benchRun) measure(path string) (benchRow, error) {
	row := benchRow{instance: path}
	runtime.GC() // so that no instance pays for the one before
	began := time.Now()
	inst, err := b.readInstance(b.cmd, path)
	if err != nil {
		return row, err
	}
	recycleAfterReading(inst.Model)
	inst.Now = began
	o := outcome{question: &question{Instance: inst}, reading: time.Since(began)}
	search := solveFlags{optimize: b.optimize, timeout: time.Duration(b.timeout) * time.Second, trace: b.verbosity > 1}
	b.search(b.cmd, &search, &o)
	if err := row.fill(o); err != nil {
		return row, fmt.Errorf("%s: %w", path, err)
	}
	if err := b.cmd.Context().Err(); err != nil {
		return row, err
	}

	outputs := b.results.freeNames(path)
	if o.err == nil {
		if err := files.Write(outputs.plan, func(w io.Writer) error { return b.codecs.WritePlan(w, o.result.Plan) }); err != nil {
			return row, err
		}
		row.plan = outputs.plan
	}
	row.total = time.Since(began)
	if b.verbosity > 0 {
		if err := b.deliver(b.cmd, o, "", ""); err != nil && !errors.As(err, new(exitError)) {
			return row, err
		}
	}
	if b.rival != nil {
		runtime.GC() // or the collector would run beside the peer
		if row.peer, err = b.rival.run(b.cmd.Context(), path, outputs); err == nil {
			b.judgePeer(&row.peer, inst, outputs.peerPlan)
		}
	}
	return row, err
}

// fill returns the solve's error, unless that is an answer.
func (r *benchRow) fill(o outcome) error {
	r.nodes, r.vms, r.constraints = o.Model.NodeCount(), o.Model.VMCount(), len(o.Constraints)
	r.reading, r.solving = o.reading, o.solving
	if undecided, ok := errors.AsType[*solver.UndecidedError](o.err); ok {
		r.status, r.bound = "undecided", undecided.Bound
		return nil
	}
	if errors.As(o.err, new(*solver.InfeasibleError)) {
		r.status = "infeasible"
		return nil
	}
	if o.err != nil {
		return o.err
	}
	r.status, r.cost, r.bound = "feasible", o.result.Cost, o.result.Bound
	r.actions, r.length = len(o.result.Plan.Actions), o.result.Plan.Length()
	if o.result.Optimal() {
		r.status = "optimal"
	}
	return nil
}
