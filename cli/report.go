package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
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
		Long: `Report writes one self-contained HTML page: a Gantt chart by node, each node's
load before and after, what each action waits for, and a search by name.

With --instance, it also judges the plan as check does, and takes the same flags.
The page then has the plan's cost, or says what breaks. "-" is standard input or
output.

Exit codes: 0 success; 1 bad input or usage; 3 the plan is invalid.`,
		Example: `  reseat report plan.json --output plan.html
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
	p := r.Plan
	r.Title = filepath.Base(inputName(planPath))
	// A plan that breaks a rule is worth a picture. One that cannot be played has none.
	if _, err := (constraint.Instance{Model: p.Origin}).Timeline(p); err != nil {
		return exitError{exitInvalid, fmt.Errorf("%s cannot be drawn: %w", inputName(planPath), err)}
	}
	if err := writeFile(cmd, f.output, r.WriteHTML); err != nil || r.Warning == "" {
		return err
	}
	return exitError{exitInvalid, errors.New(r.Warning)}
}

func (a *app) reportOn(cmd *cobra.Command, planPath string, f reportFlags) (report.Report, error) {
	if f.instance == "" {
		p, err := a.readPlan(cmd, planPath)
		return report.Report{Plan: p}, err
	}
	t, err := a.readTrial(cmd, f.instance, planPath, f.questionFlags)
	if err != nil {
		return report.Report{}, err
	}
	r := report.Report{Plan: t.plan.Plan}
	if t.question != nil {
		judge(&r, t.question)
		return r, nil
	}
	_, err = t.plan.Check(t.cluster, nil, t.options)
	if errors.As(err, new(*cluster.StaleError)) {
		r.Warning, err = err.Error(), nil
	}
	return r, inFile(f.instance, err)
}

// judge adds to a report what the instance tells of its plan.
func judge(r *report.Report, q *question) {
	verdict, err := constraint.Judge(q.Instance, r.Plan)
	if r.Plan.Origin.SameMapping(q.Model) {
		r.Plan.Origin, r.Constraints = q.Model, q.Constraints
	}
	if err != nil {
		r.Warning = "invalid plan: " + err.Error()
		if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
			r.Warning += " (" + q.source(violation.Constraint) + ")"
		}
		return
	}
	r.Cost, r.Legend = verdict.Cost, q.Legend()
	if r.Plan.Dependencies == nil {
		r.Plan.Dependencies = verdict.Dependencies()
	}
}
