package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/report"
	"github.com/reseat-go/reseat/solver"
)

// outcome is how a solve ended.
type outcome struct {
	*question
	record           replay.Record
	result           *solver.Result
	err              error
	reading, solving time.Duration
}

// stats is the file that --stats writes. Scripts depend on its names.
type stats struct {
	Status      string          `json:"status"`
	Cost        *int64          `json:"cost,omitzero"`
	LowerBound  *int64          `json:"lower_bound,omitzero"`
	Costs       constraint.Cost `json:"costs,omitzero"`
	LowerBounds constraint.Cost `json:"lower_bounds,omitzero"`
	Broken      []int           `json:"broken,omitempty"`
	Conflict    []int           `json:"conflict,omitzero"`
	Interrupted bool            `json:"interrupted"`
	ReadMS      float64         `json:"read_ms"`
	SolveMS     float64         `json:"solve_ms"`
}

func (s stats) write(w io.Writer) error {
	s.Cost, s.LowerBound = lastLevel(s.Costs), lastLevel(s.LowerBounds)
	text, err := jsonv2.Marshal(s)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

func lastLevel(cost constraint.Cost) *int64 {
	if len(cost) == 0 {
		return nil
	}
	return &cost[len(cost)-1]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// deliver writes the plan and the stats to their paths, if any, then prints the
// outcome and returns its exit code. Files come first, since a closed pipe ends the process.
func (a *app) deliver(cmd *cobra.Command, o outcome, planPath, statsPath string) error {
	s := stats{ReadMS: milliseconds(o.reading), SolveMS: milliseconds(o.solving)}
	var text string
	var code int
	if infeasible, ok := errors.AsType[*solver.InfeasibleError](o.err); ok {
		s.Status, s.Conflict = "infeasible", append([]int{}, infeasible.Conflict.Indexes...)
		s.Interrupted = infeasible.Conflict.Interrupted()
		text, code = fmt.Sprintf("no plan exists: %v\n%s", infeasible.Conflict, o.list(s.Conflict)), exitInvalid
	} else if undecided, ok := errors.AsType[*solver.UndecidedError](o.err); ok {
		s.Status, s.LowerBounds, s.Interrupted = "undecided", undecided.Bound, true
		text, code = "undecided: the search ended with no plan, and no proof that none exists\n", exitUndecided
		if errors.Is(undecided, context.DeadlineExceeded) {
			text += "a longer --timeout may decide it\n"
		}
	} else if o.err != nil {
		return o.err
	} else {
		r := o.result
		s.Status, s.Costs, s.LowerBounds, s.Broken, s.Interrupted = "feasible", r.Cost, r.Bound, r.Broken, r.Interrupted
		if r.Optimal() {
			s.Status = "optimal"
		}
		if text = o.brokenWishes(r.Broken); r.Interrupted {
			text += "the search was cut short: this is the best plan that it found\n"
		}
	}

	var failures error // which do not keep the user from seeing the outcome
	if o.err == nil && planPath != "" {
		failures = writeFile(cmd, planPath, func(w io.Writer) error { return a.codecs.WritePlan(w, o.result.Plan) })
	}
	if statsPath != "" {
		failures = errors.Join(failures, writeFile(cmd, statsPath, s.write))
	}
	out := textOutput(cmd, planPath, statsPath)
	if r := o.result; o.err == nil {
		picture := report.Report{Plan: r.Plan, Cost: r.Cost, Bound: r.Bound, Legend: o.Legend()}
		failures = errors.Join(failures, picture.WriteText(out, report.StyleOf(out)))
	}
	if err := answer(out, text, code); failures == nil {
		return err
	}
	return failures
}
