package plan

import (
	"fmt"
	"math"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// MaxDuration is the most seconds that one action may take.
const MaxDuration = math.MaxInt32

// Durations says how long each kind of action takes. A kind without a rule, as
// in the nil Durations, takes what the element's attribute says (boot, shutdown,
// forge, suspend, resume, migrate or kill), or else 1 second. An Allocate takes
// no time, and a network decides for migrations.
type Durations map[Kind]DurationRule

// DurationRule gives an element the value of its Attribute, if it has it, or
// else round(Slope·x + Base), where x is a VM's consumption or a node's capacity
// of the Resource. Either name may be empty.
type DurationRule struct {
	Attribute   string
	Resource    string
	Slope, Base float64
}

// Constant returns the rule that gives every element the same duration.
func Constant(seconds int) DurationRule { return DurationRule{Base: float64(seconds)} }

// FromAttribute returns the rule that reads an attribute, with a fallback for elements that lack it.
func FromAttribute(name string, fallback int) DurationRule {
	return DurationRule{Attribute: name, Base: float64(fallback)}
}

// Linear returns the rule round(slope·x + base), for an element that consumes or has x of a resource.
func Linear(resource string, slope, base float64) DurationRule {
	return DurationRule{Resource: resource, Slope: slope, Base: base}
}

func (d Durations) rule(kind Kind) DurationRule {
	if rule, ok := d[kind]; ok {
		return rule
	}
	return FromAttribute(kind.verb(), 1)
}

// Of returns the function that gives the duration of a kind of action. Its id
// is that of a node or of a VM, as the kind demands.
func (d Durations) Of(m *model.Model, kind Kind) func(id int32) (int, error) {
	switch {
	case kind == Allocate:
		return func(int32) (int, error) { return 0, nil }
	case kind.OnNode():
		return timer(m, kind, d.rule(kind), m.NodeAttributes(), m.NodeName, (*view.Resource).Capacity)
	default:
		return timer(m, kind, d.rule(kind), m.VMAttributes(), m.VMName, (*view.Resource).Consumption)
	}
}

func timer[E model.Element](m *model.Model, kind Kind, rule DurationRule, attributes *model.Attributes[E],
	name func(E) string, amount func(*view.Resource, E) int64,
) func(int32) (int, error) {
	resource, err := rule.resource(m, kind)
	if err != nil {
		return func(int32) (int, error) { return 0, err }
	}
	column := new(model.Table[E, model.Value])
	if rule.Attribute != "" {
		column = attributes.Column(rule.Attribute)
	}
	base := math.Floor(rule.Base + 0.5)
	if column.Len() == 0 && resource == nil && base >= 1 && base <= MaxDuration {
		constant := int(base) // the usual case, which is asked for each VM of a large cluster
		return func(int32) (int, error) { return constant, nil }
	}
	return func(id int32) (int, error) {
		if value, ok := column.Get(E(id)); ok {
			if seconds, ok := value.Int(); ok && seconds >= 1 && seconds <= MaxDuration {
				return seconds, nil
			}
			return 0, model.BadAttribute(m, E(id), rule.Attribute, fmt.Sprint("a whole number of seconds between 1 and ", MaxDuration))
		}
		seconds := base
		if resource != nil {
			// The conversion forbids a fused multiply-add, which would round otherwise on some processors.
			seconds = math.Floor(float64(rule.Slope*float64(amount(resource, E(id)))) + rule.Base + 0.5)
		}
		if seconds >= 1 && seconds <= MaxDuration {
			return int(seconds), nil
		}
		return 0, fmt.Errorf("the duration of %s for %s is %g; it must be between 1 and %d seconds",
			kind, name(E(id)), seconds, MaxDuration)
	}
}

// resource returns nil for a rule that names none.
func (r DurationRule) resource(m *model.Model, kind Kind) (*view.Resource, error) {
	if r.Resource == "" {
		return nil, nil
	}
	resource, ok := view.FindResource(m, r.Resource)
	if !ok {
		return nil, fmt.Errorf("the duration of %s: %w", kind, errNoResource(r.Resource))
	}
	return resource, nil
}

// Validate reports a duration that is not a whole number of seconds from 1 to
// MaxDuration, for any element of the model, whether or not a plan would use it.
func (d Durations) Validate(m *model.Model) error {
	for kind := range Allocate {
		var err error
		if kind.OnNode() {
			err = validateKind(d, m, kind, m.NodeAttributes(), m.Nodes())
		} else {
			err = validateKind(d, m, kind, m.VMAttributes(), m.VMs())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func validateKind[E model.Element, V any](d Durations, m *model.Model, kind Kind, attributes *model.Attributes[E],
	elements func(yield func(E, V) bool),
) error {
	rule := d.rule(kind)
	if e, found := attributes.Outlier(rule.Attribute, 1, MaxDuration, model.IntKind); found && rule.Attribute != "" {
		_, err := d.Of(m, kind)(int32(e))
		return err
	}
	if rule.Resource == "" && rule.Base >= 1 && rule.Base <= MaxDuration {
		return nil
	}
	duration := d.Of(m, kind)
	for e := range elements {
		if _, err := duration(int32(e)); err != nil {
			return err
		}
	}
	return nil
}

// Clonable returns the function that tells whether a VM may move by
// re-instantiation: its attribute clone is true, and it has a template.
func Clonable(m *model.Model) func(model.VM) bool {
	clones, templates := m.VMAttributes().Column("clone"), m.VMAttributes().Column("template")
	return func(vm model.VM) bool {
		clone, _ := clones.At(vm).Bool()
		return clone && isTemplate(templates.At(vm))
	}
}

// Forgeable reports whether a VM has the attribute template, from which it can be made.
func Forgeable(m *model.Model, vm model.VM) bool {
	return isTemplate(m.VMAttributes().Get(vm, "template"))
}

func isTemplate(value model.Value) bool {
	template, _ := value.Text()
	return template != ""
}
