package syntax

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Limits on the shape of a script.
const (
	MaxText   = 1024      // bytes in a name or a string
	MaxDepth  = 64        // brackets, or sets, inside one another
	maxTokens = 1_000_000 // in a statement, its blocks included
)

const (
	keywordToken lexer.TokenType = lexer.EOF - 1 - iota
	nameToken
	wildcardToken // a.b.*
	nodeToken
	quotedToken // 'web-01'  @'rack 1'
	variableToken
	numberToken
	stringToken
	openToken  // VM[  @n[  $v[
	closeToken // ] and the suffix
	callToken  // spread(
	assignToken
	operatorToken
)

// tokens declares the token types to participle.
type tokens struct{}

func (tokens) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Name": nameToken, "Wildcard": wildcardToken, "Variable": variableToken, "Call": callToken,
	}
}

func (tokens) Lex(file string, r io.Reader) (lexer.Lexer, error) {
	source, err := io.ReadAll(r)
	return newScanner(file, string(source)), err
}

// scanner cuts a script into tokens. It gives an EOF after each semicolon outside
// braces, so that the parser holds one statement at a time and can go on after an error.
// It is written by hand because regular expressions would take longer than all the rest.
type scanner struct {
	source        string
	at            Position
	braces, depth int
	count         int  // tokens of the present statement
	ended         bool // the present statement has had its semicolon
}

func newScanner(file, source string) *scanner {
	return &scanner{source: source, at: Position{Filename: file, Line: 1, Column: 1}}
}

func (s *scanner) rest() string { return s.source[s.at.Offset:] }

// Next implements lexer.Lexer.
func (s *scanner) Next() (lexer.Token, error) {
	if s.ended {
		s.ended, s.count, s.braces, s.depth = false, 0, 0, 0
		return lexer.EOFToken(s.at), nil
	}
	if err := s.skipBlanks(); err != nil || s.rest() == "" {
		return lexer.EOFToken(s.at), err
	}
	kind, length, fault := classify(s.rest())
	token := lexer.Token{Type: kind, Value: s.rest()[:length], Pos: s.at}
	if fault == "" {
		fault = s.account(token)
	}
	if fault != "" {
		return token, participle.Errorf(s.at, "%s", fault)
	}
	s.advance(length)
	return token, nil
}

// account follows the nesting, and names the limit that the token passes, if any.
func (s *scanner) account(token lexer.Token) string {
	switch text := token.Value; {
	case text == ";":
		s.ended = s.braces <= 0
	case text == "{":
		s.braces++
		s.depth++
	case text == "}":
		s.braces--
		s.depth--
	case text == "(", token.Type == openToken, token.Type == callToken:
		s.depth++
	case text == ")", token.Type == closeToken:
		s.depth--
	}
	switch s.count++; {
	case len(token.Value) > MaxText:
		return PastLimit(MaxText, "bytes in a name or a string")
	case s.depth > MaxDepth:
		return PastLimit(MaxDepth, "brackets inside one another")
	case s.count > maxTokens:
		return PastLimit(maxTokens, "tokens in a statement")
	}
	return ""
}

// advance moves past n bytes. A line ends with LF, CRLF or a lone CR.
func (s *scanner) advance(n int) {
	rest := s.rest()
	for i := range n {
		switch c := rest[i]; {
		case c == '\n', c == '\r' && peek(rest, i+1) != '\n':
			s.at.Line++
			s.at.Column = 1
		case utf8.RuneStart(c):
			s.at.Column++
		}
	}
	s.at.Offset += n
}

func (s *scanner) skipBlanks() error {
	for {
		switch rest := s.rest(); {
		case isSpace(peek(rest, 0)):
			s.advance(span(rest, 0, isSpace))
		case strings.HasPrefix(rest, "//"):
			s.advance(span(rest, 0, func(c byte) bool { return c != '\n' && c != '\r' }))
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				return participle.Errorf(s.at, "this comment is never closed")
			}
			s.advance(end + len("/**/"))
		default:
			return nil
		}
	}
}
