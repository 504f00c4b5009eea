package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check INSTANCE PLAN",
		Short: "Tell whether a plan is valid for an instance",
		Long: `Check judges a plan at every instant: life cycles, durations, capacities and
each constraint. It prints the cost of a valid plan, or what breaks, where and
when. Give it the flags that the plan was solved with. "-" is standard input.

Exit codes: 0 valid; 1 bad input or usage; 3 invalid.`,
		Example: `  reseat check cluster.json plan.json
  reseat check cluster.json plan.json --drain n2 --script rules.btrp`,
		Args: arguments("INSTANCE", "PLAN"),
	}
	flags := addQuestionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.check(cmd, args[0], args[1], flags) }
	return cmd
}

func (a *app) check(cmd *cobra.Command, instancePath, planPath string, flags *questionFlags) error {
	q, _, verdict, err := a.judge(cmd, instancePath, planPath, flags)
	if err != nil {
		return err
	}
	return answer(cmd.OutOrStdout(), fmt.Sprintf("valid: cost %v\n%s", verdict.Cost, q.brokenWishes(verdict.Broken)), 0)
}

// judge reads an instance and a plan for it. If the plan is invalid it says why,
// and its error ends the command with exitInvalid.
func (a *app) judge(cmd *cobra.Command, instancePath, planPath string, flags *questionFlags) (*question, *plan.Plan, *constraint.Verdict, error) {
	if instancePath == standardStream && planPath == standardStream {
		return nil, nil, nil, errors.New("standard input can be the instance or the plan, but not both")
	}
	q, err := a.readQuestion(cmd, instancePath, flags)
	if err != nil {
		return nil, nil, nil, err
	}
	p, err := a.readPlan(cmd, planPath)
	if err != nil {
		return nil, nil, nil, err
	}
	verdict, err := constraint.Judge(q.Instance, p)
	if violation, ok := errors.AsType[*constraint.Violation](err); ok {
		text := fmt.Sprintf("invalid: %v\n", violation)
		if violation.Constraint >= 0 {
			text += q.list([]int{violation.Constraint})
		}
		err = answer(cmd.OutOrStdout(), text, exitInvalid)
	}
	return q, p, verdict, err
}
