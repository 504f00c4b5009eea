package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/view"
)

// question is an instance, with what flags and scripts added after its own constraints.
type question struct {
	constraint.Instance
	// sources tells, by index, what asked for a constraint that is not the file's.
	sources map[int]string
}

func (q *question) add(c constraint.Constraint, source string) {
	q.sources[len(q.Constraints)] = source
	q.Constraints = append(q.Constraints, c)
}

// source tells where to find a constraint.
func (q *question) source(index int) string {
	if source, ok := q.sources[index]; ok {
		return source
	}
	return "/constraints/" + strconv.Itoa(index)
}

// withSource adds to the fault of a constraint where to find it.
func (q *question) withSource(err error) error {
	if rule, ok := errors.AsType[*constraint.RuleError](err); ok && rule.Constraint >= 0 {
		return fmt.Errorf("%s: %w", q.source(rule.Constraint), err)
	}
	return err
}

// list gives a line to each of the constraints.
func (q *question) list(indexes []int) string {
	const most = 20
	var text strings.Builder
	for _, i := range indexes[:min(most, len(indexes))] {
		fmt.Fprintf(&text, "  %s: %s\n", q.source(i), printable.Line(q.Constraints[i].Describe(q.Model)))
	}
	if len(indexes) > most {
		fmt.Fprintf(&text, "  and %d more\n", len(indexes)-most)
	}
	return text.String()
}

// brokenWishes lists the soft constraints that a plan does not meet, if any.
func (q *question) brokenWishes(indexes []int) string {
	if len(indexes) == 0 {
		return ""
	}
	return "broken wishes:\n" + q.list(indexes)
}

// question applies the flags to an instance, and validates the whole.
func (a *app) question(cmd *cobra.Command, inst constraint.Instance, f *questionFlags) (*question, error) {
	now, err := parseNow(f.now, time.Now())
	if err != nil {
		return nil, err
	}
	inst.Now, inst.MaxEnd, inst.StopOvers = now, f.maxEnd, f.stopOvers
	q := &question{inst, map[int]string{}}
	for _, path := range f.scripts {
		if err := q.addScript(path, script.Include(f.includes...), script.With(a.plugins.Calls...)); err != nil {
			return nil, err
		}
	}
	for _, name := range f.drain {
		if err := q.drain(cmd, name); err != nil {
			return nil, fmt.Errorf("--drain: %w", err)
		}
	}
	if f.set.Changed("max-moves") {
		q.add(constraint.MigrationBudgetRule{Amount: f.maxMoves}, "--max-moves")
	}
	if f.set.Changed("per-node") {
		q.add(constraint.ConcurrentMigrationsRule{PerNode: f.perNode, Total: constraint.NoLimit}, "--per-node")
	}
	if q.Objective, err = a.objective(q.Objective, model.ViewsOf[*view.Resource](q.Model), f); err != nil {
		return nil, err
	}
	if len(q.sources) == 0 && len(f.scripts) == 0 && !f.changesObjective() {
		return q, nil // reading validated it
	}
	return q, q.withSource(q.Validate())
}

func (q *question) addScript(path string, options ...script.Option) error {
	s, err := script.RunFile(q.Model, path, options...)
	if err != nil {
		return err
	}
	q.Model = s.Model
	for i, c := range s.Constraints {
		q.add(c, s.Positions[i].String())
	}
	return nil
}

// drain asks for a node to go offline. Exported instances often pin every node
// as it is, so this takes the place of a constraint that keeps the node online.
func (q *question) drain(cmd *cobra.Command, name string) error {
	n, err := findNode(q.Model, name)
	if err != nil {
		return err
	}
	source, replaced := "--drain "+name, false
	for i, c := range q.Constraints {
		if rule, ok := c.(constraint.PowerRule); ok && rule == constraint.Online(n) {
			note := fmt.Sprintf("%s replaces %s at %s", source, c.Describe(q.Model), q.source(i))
			fmt.Fprintln(cmd.ErrOrStderr(), "reseat:", printable.Text(note))
			q.Constraints[i], q.sources[i], replaced = constraint.Offline(n), source, true
		}
	}
	if !replaced {
		q.add(constraint.Offline(n), source)
	}
	return nil
}

// findNode returns the node that has a name, with or without the "@" that
// scripts put first, or an id, with or without "node#".
func findNode(m *model.Model, text string) (model.Node, error) {
	names, ok := view.NodeNames(m)
	if !ok {
		names = view.NewNodeNames()
	}
	named, hasName := names.Lookup(text)
	if !hasName {
		named, hasName = names.Lookup("@" + text)
	}
	id, err := strconv.ParseUint(strings.TrimPrefix(text, "node#"), 10, 32)
	hasID := err == nil && id <= math.MaxInt32 && m.HasNode(model.Node(id))
	switch {
	case hasName && hasID && named != model.Node(id):
		return 0, fmt.Errorf("%q is the name of node#%d and the id of node#%d: give one of those", text, named, id)
	case hasName:
		return named, nil
	case hasID:
		return model.Node(id), nil
	}
	return 0, fmt.Errorf("no node has the name or id %q%s", text, suggest.Hint(text, func(yield func(string) bool) {
		for name := range names.All() {
			if !yield(name) {
				return
			}
		}
	}))
}

// objective returns what the flags make of an objective. A new balance is of the given resources.
func (a *app) objective(o constraint.Objective, resources []*view.Resource, f *questionFlags) (_ constraint.Objective, err error) {
	balance, balancing := o.(constraint.Balance)
	switch {
	case f.objective == balanceID && !balancing:
		balance, balancing = constraint.Balance{Tolerance: defaultTolerance}, true
		for _, resource := range resources {
			if !resource.Measured() {
				balance.Resources = append(balance.Resources, resource.Name())
			}
		}
	case f.objective != balanceID && f.set.Changed("objective"):
		balancing = false
		if o, err = a.codecs.ObjectiveByID(f.objective); err != nil {
			return nil, fmt.Errorf("--objective: %w", err)
		}
	}
	if !balancing {
		if f.tunesBalance() {
			return nil, errors.New("--resources and --tolerance need --objective balance")
		}
		return o, nil
	}
	if f.set.Changed("resources") {
		balance.Resources, balance.Weights = f.resources, nil
	}
	if f.set.Changed("tolerance") {
		balance.Tolerance = f.tolerance
	}
	return balance, nil
}
