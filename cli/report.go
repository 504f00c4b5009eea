package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/report"
)

type reportFlags struct {
	*questionFlags
	instance, output string
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report PLAN --output FILE",
		Short: "Draw a plan as a web page",
		Long: `Report writes one self-contained HTML page, for whoever must approve a plan: what
was asked, what stays broken, the loads before and after, a timeline by node, and
a table of every action with its reason. The page prints whole.

With --instance, it also judges the plan as check does, and takes the same flags.
The page then says that the plan is safe, or what breaks. "-" is standard input or
output.

Exit codes: 0 success; 1 bad input or usage; 3 the plan is invalid; 4 interrupted.`,
		Example: `  reseat report plan.json --output plan.html
  reseat report plan.json --instance cluster.yaml --output plan.html
  reseat report plan.json --instance cluster.json --drain n2 --output plan.html`,
		Args: arguments("PLAN"),
	}
	flags := reportFlags{questionFlags: addQuestionFlags(cmd)}
	cmd.Flags().StringVar(&flags.instance, "instance", "", "judge the plan for the instance or the cluster in `FILE`")
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write the page to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.checkUsage(args[0]); err != nil {
			return usageError(cmd, err)
		}
		return a.report(cmd, args[0], flags)
	}
	return cmd
}

func (f reportFlags) checkUsage(planPath string) (err error) {
	switch {
	case f.output == "":
		return errors.New("missing --output")
	case f.instance == standardStream && planPath == standardStream:
		return errors.New("standard input can be the instance or the plan, but not both")
	case f.instance == "":
		f.set.Visit(func(flag *pflag.Flag) {
			if flag.Name != "output" {
				err = fmt.Errorf("--%s needs --instance FILE", flag.Name)
			}
		})
	}
	return err
}

func (a *app) report(cmd *cobra.Command, planPath string, f reportFlags) error {
	if err := checkOutputs(append([]string{planPath, f.instance}, f.scripts...), f.output); err != nil {
		return err
	}
	r, err := a.reportOn(cmd, planPath, f)
	if err != nil {
		return err
	}
	r.Title = filepath.Base(inputName(planPath))
	// A plan that breaks a rule is worth a picture. One that cannot be played has none.
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return exitError{exitInvalid, fmt.Errorf("%s cannot be drawn: %w", inputName(planPath), err)}
	}
	err = writeFile(cmd, f.output, func(w io.Writer) error {
		_, err := page.WriteTo(w)
		return err
	})
	if err != nil || r.Warning == "" {
		return err
	}
	return exitError{exitInvalid, errors.New(r.Warning)}
}

func (a *app) reportOn(cmd *cobra.Command, planPath string, f reportFlags) (report.Report, error) {
	if f.instance == "" {
		p, err := a.readClusterPlan(cmd, planPath)
		if err != nil {
			return report.Report{}, err
		}
		return briefed(p), nil
	}
	t, err := a.readTrial(cmd, f.instance, planPath, f.questionFlags)
	if err != nil {
		return report.Report{}, err
	}
	r := briefed(t.plan)
	if t.question != nil {
		err = t.judgeForInstance(&r)
	} else {
		err = t.judgeForCluster(&r)
	}
	return r, inFile(f.instance, err)
}
