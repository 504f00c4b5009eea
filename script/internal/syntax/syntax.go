// Package syntax turns the text of a btrpsl script into statements.
//
// The statements' grammar is in the tags of their types, for participle.
// Expressions are read by precedence climbing, through participle.ParseTypeWith.
package syntax

import (
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Position is a place in a script.
type Position = lexer.Position

// Statement has exactly one of its forms.
type Statement struct {
	Pos        Position
	Definition *Definition `parser:"  @@"`
	Call       *Call       `parser:"| @@ ';'"`
	For        *For        `parser:"| @@"`
	If         *If         `parser:"| @@"`
	Export     *Export     `parser:"| @@"`
	Import     string      `parser:"| 'import' @(Name | Wildcard) ';'"`
	Namespace  string      `parser:"| 'namespace' @Name ';'"`
}

// Definition declares elements from a Template, or else assigns a Value.
type Definition struct {
	Target   Target   `parser:"@@"`
	Template string   `parser:"( ':' @Name"`
	Options  []Option `parser:"  ('<' @@ (',' @@)* '>')?"`
	Operator string   `parser:"| @Assign"`
	Value    Expr     `parser:"  @@ ) ';'"`
}

// Option is an attribute that a template sets. Its Value is as written, quotes included.
type Option struct {
	Name  string `parser:"@Name"`
	Value string `parser:"('=' @(Number | String))?"`
}

// Call asks for constraints. Its Head is as written, such as "spread(" or ">>spread(".
type Call struct {
	Pos       Position
	Head      string     `parser:"(@Call | @'>>' @Call)"`
	Arguments []Argument `parser:"@@ (',' @@)* ')'"`
}

// Name returns the name of the call, and whether it has the marker of the discrete mode.
func (c *Call) Name() (name string, discrete bool) {
	return strings.CutPrefix(strings.TrimSuffix(c.Head, "("), ">>")
}

// Argument is a value, or the constraints of another call.
type Argument struct {
	Call  *Call `parser:"  @@"`
	Value Expr  `parser:"| @@"`
}

// For runs its block once for each member of a set.
type For struct {
	Variable string `parser:"'for' @Variable"`
	Set      Expr   `parser:"'in' @@"`
	Block    Block  `parser:"@@"`
}

// If runs the first branch whose test holds, or else its last block.
type If struct {
	Branches []Branch `parser:"@@ ((?= 'else' 'if') 'else' @@)*"`
	Else     Block    `parser:"('else' @@)?"`
}

// Branch is a block and the test that guards it.
type Branch struct {
	Test  Expr  `parser:"'if' @@"`
	Block Block `parser:"@@"`
}

// Block is statements between braces.
type Block struct {
	Statements []Statement `parser:"'{' @@* '}'"`
}

// Export shows variables to the namespaces of its audience.
type Export struct {
	Variables []Expr   `parser:"'export' @@ (',' @@)*"`
	Audience  []string `parser:"'to' (@'*' | @(Name | Wildcard) (',' @(Name | Wildcard))*) ';'"`
}

var parser = sync.OnceValue(func() *participle.Parser[Statement] {
	return participle.MustBuild[Statement](participle.Lexer(tokens{}), participle.UseLookahead(0),
		participle.ParseTypeWith(parseExpr), participle.ParseTypeWith(parseTarget))
})

// Statements yields the statements of a script in order, and a participle.Error
// in place of any that is malformed. A malformed token ends the sequence.
func Statements(file, source string) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		for s := newScanner(file, source); s.rest() != ""; {
			tokens, err := lexer.Upgrade(s)
			if err != nil {
				yield(nil, err)
				return
			}
			// Loops and conditions end with no semicolon, so several statements may share these tokens.
			for err == nil && !tokens.Peek().EOF() {
				var statement *Statement
				if statement, err = parser().ParseFromLexer(tokens, participle.AllowTrailing(true)); !yield(statement, err) {
					return
				}
			}
		}
	}
}

// PastLimit is the cause of an error for a script that asks too much.
func PastLimit(limit int, unit string) string {
	return fmt.Sprintf("past the limit of %d %s", limit, unit)
}
