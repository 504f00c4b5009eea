package syntax

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Expr is a pointer to one of the types below.
type Expr interface{ Start() Position }

type start Position

func (s *start) Start() Position { return Position(*s) }

type (
	// Name is a VM, a node with its "@", or a variable with its "$".
	Name struct {
		start
		Text string
	}
	// Quoted is a VM or a node, by exactly the name that the model has for it.
	Quoted struct {
		start
		Text   string
		IsNode bool
	}
	// Skip is "_".
	Skip struct{ start }
	// Integer remembers the base in which it was written.
	Integer struct {
		start
		Value int32
		Base  int
	}
	// Float is a number with a decimal point.
	Float struct {
		start
		Value float64
	}
	// String holds the text between the quotes.
	String struct {
		start
		Text string
	}
	// Set lists its members between braces.
	Set struct {
		start
		Members []Expr
	}
	// Enumeration makes a name of each item. Its prefix keeps the "@" or the "$".
	Enumeration struct {
		start
		Prefix, Suffix string
		Items          []Item
	}
	// Unary applies "-", "!" or "#".
	Unary struct {
		start
		Operator string
		Operand  Expr
	}
	// Chain applies its operations from left to right. It is a list, not a tree,
	// so that a long sum needs no deep stack.
	Chain struct {
		start
		First      Expr
		Operations []Operation
	}
)

// Item is a value, or the integers from First to Last.
type Item struct{ First, Last Expr }

// Operation is a binary operator and its right side.
type Operation struct {
	Pos      Position
	Operator string
	Operand  Expr
}

// precedence is 0 for anything but the operators that chain.
func precedence(t *lexer.Token) int {
	switch t.Value {
	case "&&", "||":
		return 1
	case "==", "!=", "<", "<=", ">", ">=":
		return 2
	case "+", "-":
		return 3
	case "*", "/", "%":
		return 4
	}
	return 0
}

func parseExpr(tokens *lexer.PeekingLexer) (Expr, error) { return parseAbove(tokens, 0) }

// parseAbove reads as far as operators bind more tightly than floor.
func parseAbove(tokens *lexer.PeekingLexer, floor int) (Expr, error) {
	first, err := parsePrefixed(tokens, "-", "!#")
	var operations []Operation
	for err == nil && precedence(tokens.Peek()) > floor {
		operator := tokens.Next()
		var operand Expr
		operand, err = parseAbove(tokens, precedence(operator))
		operations = append(operations, Operation{operator.Pos, operator.Value, operand})
	}
	if err != nil || operations == nil {
		return first, err
	}
	return &Chain{start(first.Start()), first, operations}, nil
}

// parsePrefixed reads a power, after at most one operator from each of the choices.
func parsePrefixed(tokens *lexer.PeekingLexer, choices ...string) (Expr, error) {
	t := tokens.Peek()
	i := slices.IndexFunc(choices, func(choice string) bool { return len(t.Value) == 1 && isOneOf(t.Value[0], choice) })
	if i < 0 {
		return parsePower(tokens)
	}
	tokens.Next()
	operand, err := parsePrefixed(tokens, choices[i+1:]...)
	return &Unary{start(t.Pos), t.Value, operand}, err
}

func parsePower(tokens *lexer.PeekingLexer) (Expr, error) {
	base, err := parseAtom(tokens)
	if err != nil || tokens.Peek().Value != "^" {
		return base, err
	}
	operator := tokens.Next()
	exponent, err := parseAtom(tokens)
	return &Chain{start(base.Start()), base, []Operation{{operator.Pos, "^", exponent}}}, err
}

func parseAtom(tokens *lexer.PeekingLexer) (Expr, error) {
	t := tokens.Next()
	switch at := start(t.Pos); {
	case t.Type == nameToken, t.Type == nodeToken, t.Type == variableToken:
		return &Name{at, t.Value}, nil
	case t.Type == quotedToken:
		quoted, isNode := strings.CutPrefix(t.Value, "@")
		return &Quoted{at, strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"), isNode}, nil
	case t.Type == numberToken:
		return parseNumber(t)
	case t.Type == stringToken:
		return &String{at, t.Value[1 : len(t.Value)-1]}, nil
	case t.Type == openToken:
		return parseEnumeration(tokens, t)
	case t.Value == "{":
		return parseSet(tokens, at)
	case t.Value == "(":
		inner, err := parseExpr(tokens)
		if err == nil && !accept(tokens, ")") {
			err = unexpected(tokens.Peek(), `")"`)
		}
		return inner, err
	}
	return nil, unexpected(t, "a value")
}

func parseNumber(t *lexer.Token) (Expr, error) {
	digits, base := t.Value, 10
	switch second := peek(digits, 1); {
	case strings.Contains(digits, "."):
		value, err := strconv.ParseFloat(digits, 64)
		if err != nil || strings.Trim(digits, "0123456789") != "." {
			return nil, participle.Errorf(t.Pos, "%s is not a number", t.Value)
		}
		return &Float{start(t.Pos), value}, nil
	case digits[0] == '0' && isOneOf(second, "xX"):
		digits, base = digits[2:], 16
	case digits[0] == '0' && second != 0:
		base = 8
	}
	value, err := strconv.ParseInt(digits, base, 32)
	if errors.Is(err, strconv.ErrRange) {
		return nil, participle.Errorf(t.Pos, "%s does not fit a 32-bit integer", t.Value)
	} else if err != nil {
		return nil, participle.Errorf(t.Pos, "%s is not a number in base %d", t.Value, base)
	}
	return &Integer{start(t.Pos), int32(value), base}, nil
}

func parseSet(tokens *lexer.PeekingLexer, at start) (Expr, error) {
	set := &Set{start: at}
	for more := tokens.Peek().Value != "}"; more; more = accept(tokens, ",") {
		if t := tokens.Peek(); accept(tokens, "_") {
			set.Members = append(set.Members, &Skip{start(t.Pos)})
			continue
		}
		member, err := parseExpr(tokens)
		if err != nil {
			return nil, err
		}
		set.Members = append(set.Members, member)
	}
	if !accept(tokens, "}") {
		return nil, unexpected(tokens.Peek(), `"," or "}"`)
	}
	return set, nil
}

func parseEnumeration(tokens *lexer.PeekingLexer, open *lexer.Token) (Expr, error) {
	var items []Item
	for more := true; more; more = accept(tokens, ",") {
		first, err := parseAtom(tokens)
		var last Expr
		if err == nil && accept(tokens, "..") {
			last, err = parseAtom(tokens)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, Item{first, last})
	}
	closing := tokens.Next()
	if closing.Type != closeToken {
		return nil, unexpected(closing, `",", ".." or "]"`)
	}
	return &Enumeration{start(open.Pos), strings.TrimSuffix(open.Value, "["), closing.Value[1:], items}, nil
}

func accept(tokens *lexer.PeekingLexer, text string) bool {
	if tokens.Peek().Value != text {
		return false
	}
	tokens.Next()
	return true
}

func unexpected(t *lexer.Token, expected string) error {
	return &participle.UnexpectedTokenError{Unexpected: *t, Expect: expected}
}
