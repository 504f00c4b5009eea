package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/internal/version"
	"github.com/reseat-go/reseat/replay"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Repeat a solve that --record saved",
		Long: `Replay repeats the solve that "reseat solve --record FILE" saved, and gives the
same plan or conflict: on any number of cores, even if a timeout or Ctrl-C cut the
solve short. It needs the same plugins.

Exit codes: 0 a plan; 1 bad input or usage; 3 no plan exists; 4 undecided.`,
		Example: `  reseat solve cluster.json --optimize --timeout 2s --record solve.json.gz
  reseat replay solve.json.gz --trace --output plan.json`,
		Args: arguments("FILE"),
	}
	f := new(solveFlags)
	f.addResultFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.replay(cmd, args[0], f) }
	return cmd
}

func (a *app) replay(cmd *cobra.Command, path string, f *solveFlags) error {
	if err := checkOutputs([]string{path}, f.output, f.stats); err != nil {
		return err
	}
	began := time.Now()
	record, err := readFile(cmd, path, func(r io.Reader) (*replay.Record, error) { return replay.Read(r, a.codecs) })
	if err != nil {
		return err
	}
	switch {
	case record.OtherEngine:
		fmt.Fprintln(cmd.ErrOrStderr(), "reseat: another engine made this record, so it is solved afresh, without its count of steps: the plan may differ")
	case record.Version != version.String():
		fmt.Fprintf(cmd.ErrOrStderr(), "reseat: version %s made this record, and this is %s: the plan may differ\n",
			printable.Line(record.Version), version.String())
	}
	recycleAfterReading(record.Instance.Model)
	o := outcome{question: &question{Instance: record.Instance}, reading: time.Since(began)}
	began = time.Now()
	o.result, o.err = record.Solve(cmd.Context(), a.solverOptions(cmd, f.trace)...)
	o.solving = time.Since(began)
	return a.deliver(cmd, o, f.output, f.stats)
}
