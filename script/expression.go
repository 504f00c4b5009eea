package script

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/script/internal/syntax"
)

func (f *file) eval(e syntax.Expr) (value, error) {
	v, err := f.compute(e)
	if err == nil {
		err = f.admit(v)
	}
	if err != nil {
		return nil, placed(e.Start(), err)
	}
	return v, nil
}

// admit checks the limits once a value has been computed.
func (f *file) admit(v value) error {
	if err := checkSize(v); err != nil {
		return err
	}
	return f.spend(2)
}

func (f *file) compute(e syntax.Expr) (value, error) {
	switch e := e.(type) {
	case *syntax.Integer:
		return number{float64(e.Value), e.Base}, nil
	case *syntax.Float:
		return number{value: e.Value}, nil
	case *syntax.String:
		return text(e.Text), nil
	case *syntax.Name:
		return f.resolve(e.Text)
	case *syntax.Quoted:
		return f.resolveQuoted(e)
	case *syntax.Set:
		return f.literal(e)
	case *syntax.Enumeration:
		return f.enumerate(e)
	case *syntax.Unary:
		operand, err := f.eval(e.Operand)
		if err != nil {
			return nil, err
		}
		return unary(e.Operator, operand)
	case *syntax.Chain:
		return f.chain(e)
	}
	return nil, errors.New("_ has no value: it only skips a member on the left of an assignment")
}

func (f *file) chain(c *syntax.Chain) (value, error) {
	left, err := f.eval(c.First)
	if err != nil {
		return nil, err
	}
	for _, operation := range c.Operations {
		if left, err = f.operate(operation.Operator, left, operation.Operand); err != nil {
			return nil, placed(operation.Pos, err)
		}
	}
	return left, nil
}

func (f *file) operate(operator string, left value, operand syntax.Expr) (value, error) {
	right, err := f.eval(operand)
	if err != nil {
		return nil, err
	}
	result, err := f.binary(operator, left, right)
	if err != nil {
		return nil, err
	}
	return result, f.admit(result)
}

func (f *file) literal(e *syntax.Set) (value, error) {
	members := make([]value, len(e.Members))
	for i, member := range e.Members {
		var err error
		if members[i], err = f.eval(member); err != nil {
			return nil, err
		}
	}
	s, err := setOf(members)
	if err != nil {
		return nil, err
	}
	if i := f.repeated(members); i >= 0 {
		return nil, placed(e.Members[i].Start(), errors.New("this member is already in the set"))
	}
	return s, f.spend(objectSteps)
}

// enumerate returns the set of what an enumeration names. A name of a VM or a node keeps
// its meaning, so a set of those is built once, however many statements spell it out.
func (f *file) enumerate(e *syntax.Enumeration) (value, error) {
	list, err := f.list(e)
	if err != nil {
		return nil, err
	}
	key := list.key()
	if s, ok := f.enumerations[key]; ok {
		return s, nil
	}
	if err := f.spend(list.steps()); err != nil {
		return nil, err
	}
	members := make([]value, 0, list.count)
	for name := range list.names() {
		member, err := f.resolve(name)
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	s, err := setOf(members)
	if err == nil && !isVariable(e.Prefix) {
		f.enumerations[key] = s
	}
	return s, err
}

// nameList is an enumeration whose items have been evaluated.
type nameList struct {
	prefix, suffix string
	items          []item
	count          int
}

// item is the integers from first to last, or a text if base is 0.
type item struct {
	text        string
	first, last int64
	base        int
}

func (f *file) list(e *syntax.Enumeration) (nameList, error) {
	list := nameList{prefix: e.Prefix, suffix: e.Suffix, items: make([]item, len(e.Items))}
	for i, written := range e.Items {
		item, err := f.item(written)
		if err != nil {
			return list, placed(written.First.Start(), err)
		}
		if int64(list.count)+item.last-item.first >= maxMembers {
			return list, errMembers
		}
		list.items[i] = item
		list.count += int(item.last-item.first) + 1
		if err := f.spend(objectSteps + len(item.text)); err != nil {
			return list, err
		}
	}
	return list, nil
}

func (f *file) item(written syntax.Item) (item, error) {
	if name, ok := written.First.(*syntax.Name); ok && written.Last == nil && isVM(name.Text) {
		return item{text: name.Text}, nil
	}
	first, err := f.eval(written.First)
	if err != nil {
		return item{}, err
	}
	if written.Last == nil {
		if text, ok := f.spell(first); ok {
			return item{text: text}, nil
		}
		return item{}, fmt.Errorf("a %s cannot be part of a name", first.typ())
	}
	last, err := f.eval(written.Last)
	if err != nil {
		return item{}, err
	}
	a, _ := first.(number)
	b, _ := last.(number)
	if !a.isInteger() || a.base != b.base {
		return item{}, errors.New("the ends of a range must be integers written in the same base")
	}
	return item{first: int64(min(a.value, b.value)), last: int64(max(a.value, b.value)), base: a.base}, nil
}

func (l nameList) names() iter.Seq[string] {
	return func(yield func(string) bool) {
		name := []byte(l.prefix)
		for _, item := range l.items {
			for i := item.first; i <= item.last; i++ {
				if name = append(name[:len(l.prefix)], item.text...); item.base != 0 {
					name = strconv.AppendInt(name, i, item.base)
				}
				if name = append(name, l.suffix...); !yield(string(name)) {
					return
				}
			}
		}
	}
}

// steps is the cost of making every name.
func (l nameList) steps() int {
	return l.count * (objectSteps + (len(l.prefix)+len(l.suffix))/objectSteps)
}

// key is the same for two lists only if they give the same names.
func (l nameList) key() string {
	key := []byte(l.prefix + "[]" + l.suffix)
	for _, item := range l.items {
		for _, n := range [...]int64{item.first, item.last, int64(item.base)} {
			key = strconv.AppendInt(append(key, ' '), n, 10)
		}
		key = strconv.AppendQuote(key, item.text)
	}
	return string(key)
}

func isVariable(name string) bool { return strings.HasPrefix(name, "$") }
func isNode(name string) bool     { return strings.HasPrefix(name, "@") }
func isVM(name string) bool       { return !isVariable(name) && !isNode(name) }
