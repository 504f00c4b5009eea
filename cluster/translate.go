package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
)

// maxSelected bounds what all the rules select together.
const maxSelected = 20_000_000

// clause is one of the constraints that a rule stands for.
type clause struct {
	constraint.Constraint
	rule   *Rule
	weight int64 // 0 unless it is a wish
}

// atEnd returns the form of the clause that judges only how a plan ends, if it has one.
func (c clause) atEnd() constraint.Constraint {
	discrete, _ := constraint.DiscreteForm(c.Constraint)
	return discrete
}

// translator turns rules into constraints.
type translator struct {
	*problem
	rule     *Rule
	zones    map[string]model.NodeGroups // by label
	selected int
}

// translate gives the problem the clauses of the cluster's rules, and of the scripts.
func (p *problem) translate() error {
	t := translator{problem: p, zones: map[string]model.NodeGroups{}}
	rules, err := p.scriptRules()
	if err != nil {
		return err
	}
	p.clauses = make([]clause, 0, len(p.cluster.Rules)+len(rules))
	for _, rules := range [][]Rule{p.cluster.Rules, rules} {
		for i := range rules {
			t.rule = &rules[i]
			if err := t.addRule(); err != nil {
				return t.rule.fault(err)
			}
		}
	}
	return nil
}

func (r *Rule) fault(err error) error {
	if r.Line == 0 {
		err = fmt.Errorf("%v: %w", r, err)
	}
	return &Error{r.Line, err}
}

func (p *problem) scriptRules() (rules []Rule, err error) {
	for _, path := range p.options.Scripts {
		s, err := script.RunFile(p.Model, path, script.Include(p.options.Includes...), script.With(p.options.Calls...))
		if err != nil {
			return nil, err
		}
		if !s.Model.SameMapping(p.Model) {
			return nil, fmt.Errorf("%s declares nodes or VMs, which only the cluster can have", path)
		}
		for i, c := range s.Constraints {
			rules = append(rules, Rule{Name: s.Positions[i].String(), constraint: c})
		}
	}
	return rules, nil
}

func (t *translator) addRule() error {
	made, err := t.constraints()
	switch {
	case err != nil:
		return err
	case t.selected > maxSelected:
		return fmt.Errorf("the rules select more than the limit of %d nodes and VMs in all", maxSelected)
	case t.rule.Weight < 0 || t.rule.Max < 0:
		return errors.New("its weight and its max cannot be negative")
	}
	for _, c := range made {
		weight := t.rule.Weight
		if wish, ok := c.(constraint.SoftRule); ok {
			c, weight = wish.Constraint, wish.Weight
		}
		t.clauses = append(t.clauses, clause{c, t.rule, weight})
	}
	return nil
}

func (t *translator) constraints() ([]constraint.Constraint, error) {
	r := t.rule
	if r.constraint != nil {
		return []constraint.Constraint{r.constraint}, nil
	}
	if _, common := ruleKeys[r.Kind]; !common {
		return t.readByName()
	}
	vms, err := pick(t, t.vms, r.VMs)
	if err != nil {
		return nil, err
	}
	switch r.Kind {
	case Spread:
		return t.spread(vms)
	case Gather:
		return []constraint.Constraint{constraint.Gather(vms...)}, nil
	}
	nodes, err := pick(t, t.nodes, r.Nodes)
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	set, always := model.SetOf(nodes...), constraint.Mode{Continuous: true}
	var made []constraint.Constraint
	for _, vm := range model.SetOf(vms...).Elements() {
		if r.Kind == Fence {
			made = append(made, constraint.FenceRule{VM: vm, Nodes: set, Mode: always})
		} else {
			made = append(made, constraint.BanRule{VM: vm, Nodes: set, Mode: always})
		}
	}
	return made, nil
}

// pick returns the ids that a selection of the present rule picks.
func pick[E model.Element](t *translator, names *catalog[E], s Selection) (ids []E, err error) {
	if len(s) == 0 {
		return nil, fmt.Errorf("it selects no %s", names.noun)
	}
	for _, term := range s {
		indexes, err := names.term(term)
		if err := t.tolerate(err); err != nil {
			return nil, err
		}
		t.selected += len(indexes)
		if t.selected <= maxSelected {
			ids = append(ids, names.toIDs(indexes)...)
		}
	}
	return ids, nil
}

// tolerate makes a note of a selection that matches nothing, if the cluster is live or was.
func (t *translator) tolerate(miss error) error {
	if miss == nil || !t.cluster.Live && !t.cluster.Snapshot {
		return miss
	}
	t.notes = append(t.notes, fmt.Sprintf("in the rule %v, %v", t.rule, miss))
	return nil
}

func (t *translator) spread(vms []model.VM) ([]constraint.Constraint, error) {
	r := t.rule
	if r.Across == "" && r.Max <= 1 {
		return []constraint.Constraint{constraint.Spread(vms...)}, nil
	}
	zones, err := t.zonesBy(r.Across)
	rule := constraint.SpreadAcrossRule{VMs: model.SetOf(vms...), Parts: zones, Max: max(r.Max, 1), Mode: constraint.Mode{Continuous: true}}
	return []constraint.Constraint{rule}, err
}

// zonesBy groups the nodes by a label. One that lacks it is a zone of its own.
func (t *translator) zonesBy(label string) (model.NodeGroups, error) {
	if zones, ok := t.zones[label]; ok {
		return zones, nil
	}
	var sets []model.NodeSet
	if label != "" {
		values, err := t.nodes.values(label)
		if err := t.tolerate(err); err != nil {
			return model.NodeGroups{}, err
		}
		for _, value := range slices.Sorted(maps.Keys(values)) {
			sets = append(sets, model.SetOf(t.nodes.toIDs(values[value])...))
		}
	}
	for i, n := range t.cluster.Nodes {
		if _, labelled := n.Labels[label]; !labelled || label == "" {
			sets = append(sets, model.SetOf(t.nodes.id(i)))
		}
	}
	t.zones[label] = model.GroupsOf(sets...)
	return t.zones[label], nil
}

// readByName has the codec of a constraint read the rule.
func (t *translator) readByName() ([]constraint.Constraint, error) {
	codecs, err := t.options.codecs()
	if err != nil {
		return nil, err
	}
	kind := kindOf(t.rule, codecs)
	if kind == failoverKind {
		return t.failover()
	}
	hasUnit := false
	made, err := codecs.ReadRule(kind, t.rule.Fields, t.Model, json.Names{
		VMs:   func(term string) ([]model.VM, error) { return pick(t, t.vms, Selection{term}) },
		Nodes: func(term string) ([]model.Node, error) { return pick(t, t.nodes, Selection{term}) },
		Amount: func(text string) (int64, error) {
			bytes, err := ParseBytes(text)
			hasUnit = true
			return bytes / MiB, err
		},
	})
	if len(made) > 0 {
		err = t.checkUnit(made[0], hasUnit)
	}
	return made, err
}

// checkUnit keeps a bare number from passing for MiB, and a size for a count.
func (t *translator) checkUnit(c constraint.Constraint, hasUnit bool) error {
	var resource string
	var amount int64
	switch c := c.(type) {
	case constraint.ResourceCapacityRule:
		resource, amount = c.Resource, c.Amount
	case constraint.PreserveRule:
		resource, amount = c.Resource, c.Amount
	}
	switch {
	case amount == 0 || !t.cluster.hasResource(resource) || hasUnit == t.cluster.inBytes(resource):
		return nil
	case hasUnit:
		return fmt.Errorf("an amount of %s has no unit", resource)
	}
	return fmt.Errorf("an amount of %s needs a unit, as in %dGiB", resource, amount)
}

// kindOf returns the key of a rule that is the id of a constraint, wherever it stands.
func kindOf(r *Rule, codecs *json.Registry) string {
	var fields map[string]jsontext.Value
	_ = jsonv2.Unmarshal(r.Fields, &fields) // ReadRule reports what is wrong
	known := slices.Sorted(codecs.ConstraintIDs())
	if i := slices.IndexFunc(known, func(id string) bool { return fields[id] != nil }); i >= 0 && !slices.Contains(known, r.Kind) {
		return known[i]
	}
	return r.Kind
}
