package script

import (
	"errors"
	"fmt"
	"math"

	"github.com/reseat-go/reseat/script/internal/syntax"
)

var (
	errDivision = errors.New("division by zero")
	errText     = errors.New(syntax.PastLimit(syntax.MaxText, "bytes in a name or a string"))
)

func unary(operator string, operand value) (value, error) {
	switch v := operand.(type) {
	case *set:
		if operator == "#" {
			return decimal(len(v.members)), nil
		}
	case number:
		switch {
		case operator == "-":
			return inRange(number{-v.value, v.base})
		case operator == "!" && v.value != 0 && v.value != 1:
			return nil, fmt.Errorf("! applies to 0 and 1, not to %s", v)
		case operator == "!":
			return truth(v.value == 0), nil
		}
	}
	return nil, fmt.Errorf("%s does not apply to a %s", operator, operand.typ())
}

func (r *run) binary(operator string, left, right value) (value, error) {
	a, leftIsNumber := left.(number)
	b, rightIsNumber := right.(number)
	switch {
	case leftIsNumber && rightIsNumber:
		return arithmetic(operator, a, b)
	case !leftIsNumber && (operator == "==" || operator == "!="):
		equal := left.typ() == right.typ() && r.identify(left) == r.identify(right)
		return truth(equal == (operator == "==")), nil
	}
	switch left := left.(type) {
	case text:
		if suffix, ok := r.spell(right); ok && operator == "+" {
			if len(left)+len(suffix) > syntax.MaxText {
				return nil, errText
			}
			return left + text(suffix), r.spend((len(left) + len(suffix)) / objectSteps)
		}
	case *set:
		switch {
		case rightIsNumber && (operator == "/" || operator == "%" || operator == "^"):
			return r.divide(operator, left, b)
		case right.typ() == left.of && (operator == "+" || operator == "-"):
			return nil, fmt.Errorf("cannot compute %s %s %s: put the right side between braces", left.typ(), operator, right.typ())
		case right.typ() != left.typ():
		case operator == "+":
			return r.union(left, right.(*set).members), nil
		case operator == "-":
			return r.difference(left, right.(*set)), nil
		case operator == "*":
			return r.pairs(left, right.(*set))
		}
	}
	return nil, fmt.Errorf("cannot compute %s %s %s", left.typ(), operator, right.typ())
}

// divide applies the operators that make a set of sets from a set and a number.
func (r *run) divide(operator string, s *set, by number) (value, error) {
	switch size := len(s.members); {
	case operator == "^" && by.value == 2:
		return r.pairs(s, s)
	case operator == "^":
		return nil, fmt.Errorf("the only power of a set is 2, not %s", by)
	case !by.isInteger() || by.value < 1:
		return nil, fmt.Errorf("a set is divided by a positive integer, not by %s", by)
	case operator == "%":
		return r.chunks(s, int(by.value)), nil
	case int(by.value) > size:
		return nil, fmt.Errorf("cannot divide %d members into %d sets", size, int(by.value))
	default:
		return r.chunks(s, int(math.Ceil(float64(size)/by.value))), nil
	}
}

func arithmetic(operator string, left, right number) (value, error) {
	a, b := left.value, right.value
	result := number{base: left.base}
	if !right.isInteger() {
		result.base = 0
	}
	switch operator {
	case "+":
		result.value = a + b
	case "-":
		result.value = a - b
	case "*":
		result.value = a * b
	case "/", "%":
		if b == 0 {
			return nil, errDivision
		}
		if result.value = a / b; operator == "%" {
			result.value = math.Mod(a, b)
		}
	case "^":
		if b <= 0 {
			return nil, fmt.Errorf("an exponent must be positive, not %s", right)
		}
		result.value = math.Pow(a, b)
	default:
		return truth(compare(operator, a, b)), nil
	}
	return inRange(result)
}

func compare(operator string, a, b float64) bool {
	switch operator {
	case "==":
		return a == b
	case "!=":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	case ">=":
		return a >= b
	case "&&":
		return a == 1 && b == 1
	default:
		return a == 1 || b == 1
	}
}

// inRange truncates an integer, and refuses a number that its type cannot hold.
func inRange(n number) (value, error) {
	switch {
	case n.isInteger():
		if n.value = math.Trunc(n.value); n.value < math.MinInt32 || n.value > math.MaxInt32 {
			return nil, errors.New("the result does not fit a 32-bit integer")
		}
	case math.IsInf(n.value, 0) || math.IsNaN(n.value):
		return nil, errors.New("the result is not a finite number")
	}
	return n, nil
}
