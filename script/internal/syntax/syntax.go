// Package syntax turns the text of a btrpsl script into statements.
//
// The grammar is in the tags of the statements' types, for participle. Expressions and
// definitions, the bulk of a generated script, plug into it as functions: reflection
// would take several times as long over them.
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
		participle.ParseTypeWith(parseExpr))
})

type parsed struct {
	statement *Statement
	err       error
}

// Statements yields the statements of a script in order, and a participle.Error
// in place of any that is malformed. A malformed token ends the sequence.
// It parses a little ahead on another goroutine, while the caller runs what it has.
func Statements(file, source string) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		batches, stop := make(chan []parsed, 8), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(batches)
			for s := newScanner(file, source); s.rest() != ""; {
				select {
				case batches <- parseBatch(s):
				case <-stop:
					return
				}
			}
		}()
		for batch := range batches {
			for _, p := range batch {
				if !yield(p.statement, p.err) {
					return
				}
			}
		}
	}
}

// parseBatch reads enough statements to be worth handing to another goroutine.
func parseBatch(s *scanner) (batch []parsed) {
	const bytes = 8 << 10
	for start := s.at.Offset; s.at.Offset < start+bytes && s.rest() != ""; {
		tokens, err := lexer.Upgrade(s)
		if err != nil {
			s.advance(len(s.rest()))
			return append(batch, parsed{err: err})
		}
		// Loops and conditions end with no semicolon, so several statements may share these tokens.
		for err == nil && !tokens.Peek().EOF() {
			var statement *Statement
			statement, err = parseStatement(tokens)
			batch = append(batch, parsed{statement, err})
		}
	}
	return batch
}

func parseStatement(tokens *lexer.PeekingLexer) (*Statement, error) {
	if first := tokens.Peek(); startsDefinition(first) { // the commonest statement skips reflection
		s := &Statement{Pos: first.Pos, Definition: new(Definition)}
		return s, s.Definition.Parse(tokens)
	}
	return parser().ParseFromLexer(tokens, participle.AllowTrailing(true))
}

// PastLimit is the cause of an error for a script that asks too much.
func PastLimit(limit int, unit string) string {
	return fmt.Sprintf("past the limit of %d %s", limit, unit)
}
