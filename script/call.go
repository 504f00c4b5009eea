package script

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/script/internal/syntax"
)

// Call is a way for scripts to ask for constraints. Calls may share a name if their parameters differ.
type Call struct {
	Name   string
	Params []Param
	// AlwaysContinuous makes the marker ">>" an error.
	AlwaysContinuous bool
	// Build returns the constraints, for arguments that match Params.
	// Its error is reported at the position of the call.
	Build func(Args) ([]constraint.Constraint, error)
}

func (c Call) signature() string { return signature(c.Name, c.Params) }

func signature[T fmt.Stringer](name string, types []T) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

func indexCalls(calls []Call) (map[string][]Call, error) {
	index := map[string][]Call{}
	for _, c := range calls {
		switch {
		case c.Name == "" || c.Build == nil || len(c.Params) == 0 || slices.Max(c.Params) > Constraints:
			return nil, fmt.Errorf("the script call %q needs a name, known parameters and a Build function", c.Name)
		case slices.ContainsFunc(index[c.Name], func(other Call) bool { return slices.Equal(c.Params, other.Params) }):
			return nil, fmt.Errorf("the script call %s is defined twice", c.signature())
		}
		index[c.Name] = append(index[c.Name], c)
	}
	return index, nil
}

// constraints is the value of a call that is the argument of another.
type constraints []constraint.Constraint

func (constraints) typ() typ { return typ{kind: constraintKind} }

// post adds the constraints of a call to the script's.
func (f *file) post(c *syntax.Call) error {
	made, err := f.call(c)
	for _, rule := range made {
		count := len(f.made)
		if f.made[duplicateKey(rule)] = true; len(f.made) > count {
			f.script.Constraints = append(f.script.Constraints, rule)
			f.script.Positions = append(f.script.Positions, positionOf(c.Pos))
		}
	}
	return err
}

// duplicateKey is the same for equal constraints. Equal sets are shared, so == serves most.
func duplicateKey(c constraint.Constraint) any {
	if reflect.ValueOf(c).Comparable() {
		return c
	}
	return fmt.Sprintf("%#v", c)
}

func (f *file) call(c *syntax.Call) (constraints, error) {
	name, discrete := c.Name()
	overloads := f.calls[name]
	if overloads == nil {
		return nil, fmt.Errorf("unknown constraint %s%s", name, suggest.Hint(name, slices.Values(slices.Sorted(maps.Keys(f.calls)))))
	}
	values, err := f.arguments(c)
	if err != nil {
		return nil, err
	}
	callee, err := overloadFor(overloads, values)
	if err != nil {
		return nil, err
	}
	if discrete && callee.AlwaysContinuous {
		return nil, fmt.Errorf("%s has no discrete form: remove the >>", name)
	}
	for i, param := range callee.Params {
		if groups, ok := values[i].(*set); ok && groups.of.depth > 0 {
			f.steps += len(groups.members) / objectSteps
		}
		if err := param.check(values[i]); err != nil {
			return nil, placed(c.Arguments[i].Value.Start(), fmt.Errorf("argument %d of %s %w", i+1, name, err))
		}
	}
	made, err := callee.Build(Args{Continuous: !discrete, values: values, run: f.run})
	if err == nil && slices.Contains(made, nil) {
		err = errors.New("the call made a nil constraint")
	}
	if err == nil {
		err = f.spend((1 + 2*len(made)) * objectSteps)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return made, nil
}

// arguments evaluates every argument, so that each has its error reported.
func (f *file) arguments(c *syntax.Call) (values []value, failure error) {
	values = make([]value, len(c.Arguments))
	for i, argument := range c.Arguments {
		var err error
		if argument.Call != nil {
			values[i], err = f.call(argument.Call)
			err = placed(argument.Call.Pos, err)
		} else {
			values[i], err = f.eval(argument.Value)
		}
		if err != nil {
			f.report(c.Pos, err)
			failure = errReported
		}
	}
	return values, failure
}

func overloadFor(overloads []Call, values []value) (Call, error) {
	for _, c := range overloads {
		if slices.EqualFunc(c.Params, values, Param.accepts) {
			return c, nil
		}
	}
	var given []typ
	for _, v := range values {
		given = append(given, v.typ())
	}
	var wanted []string
	for _, c := range overloads {
		wanted = append(wanted, c.signature())
	}
	return Call{}, fmt.Errorf("cannot call %s: expected %s", signature(overloads[0].Name, given), strings.Join(wanted, " or "))
}
