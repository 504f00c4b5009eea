package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
)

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
