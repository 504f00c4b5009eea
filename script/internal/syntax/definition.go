package syntax

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Definition declares elements from a Template, or else assigns a Value:
//
//	Target (":" Template ("<" Option ("," Option)* ">")? | Operator Value) ";"
type Definition struct {
	Target   Expr
	Template string
	Options  []Option
	Operator string
	Value    Expr
}

// Option is an attribute that a template sets. Its Value is as written, quotes included, or empty.
type Option struct{ Name, Value string }

func startsDefinition(t *lexer.Token) bool {
	return t.Type == nameToken || t.Type == nodeToken || t.Type == variableToken || t.Type == openToken || t.Value == "{"
}

// Parse implements participle.Parseable.
func (d *Definition) Parse(tokens *lexer.PeekingLexer) (err error) {
	first := tokens.Peek()
	if first.Type == quotedToken {
		tokens.Next() // or the parser would go back, and report something vaguer
		return participle.Errorf(first.Pos, "a quoted name stands for what the model has, and cannot be declared")
	}
	if !startsDefinition(first) {
		return participle.NextMatch
	}
	if d.Target, err = parseAtom(tokens); err != nil {
		return err
	}
	switch next := tokens.Next(); {
	case next.Value == ":":
		err = d.parseTemplate(tokens)
	case next.Type == assignToken:
		d.Operator = next.Value
		d.Value, err = parseExpr(tokens)
	case first.Type == nameToken && next.Value == "(":
		err = participle.Errorf(next.Pos, "a call has no space before its bracket: write %q", first.Value+"(")
	default:
		err = unexpected(next, `":" or "="`)
	}
	if err == nil && !accept(tokens, ";") {
		err = unexpected(tokens.Peek(), `";"`)
	}
	return err
}

func (d *Definition) parseTemplate(tokens *lexer.PeekingLexer) error {
	template := tokens.Next()
	if template.Type != nameToken {
		return unexpected(template, "a template")
	}
	if d.Template = template.Value; !accept(tokens, "<") {
		return nil
	}
	for more := true; more; more = accept(tokens, ",") {
		name := tokens.Next()
		if name.Type != nameToken {
			return unexpected(name, "an option")
		}
		option := Option{Name: name.Value}
		if accept(tokens, "=") {
			value := tokens.Next()
			if value.Type != numberToken && value.Type != stringToken {
				return unexpected(value, "a number or a string")
			}
			option.Value = value.Value
		}
		d.Options = append(d.Options, option)
	}
	if !accept(tokens, ">") {
		return unexpected(tokens.Peek(), `"," or ">"`)
	}
	return nil
}
