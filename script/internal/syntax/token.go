package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// classify returns the type and the length of the token that starts text, or what is wrong with it.
func classify(text string) (kind lexer.TokenType, length int, fault string) {
	switch c := text[0]; {
	case isLetter(c):
		return classifyWord(text)
	case c == '\'', c == '@' && peek(text, 1) == '\'':
		return classifyQuoted(text)
	case c == '@' && peek(text, 1) == '"':
		return 0, 0, `a name has single quotes, as in @'rack 1'`
	case c == '@' && isAlnum(peek(text, 1)):
		return classifyPrefixed(text, nodeToken, "-_.")
	case c == '$' && isLetter(peek(text, 1)):
		return classifyPrefixed(text, variableToken, "_.")
	case c == ']':
		return closeToken, joined(text, 1, "-_."), ""
	case isDigit(c):
		length = span(text, 0, isAlnum)
		if peek(text, length) == '.' && isDigit(peek(text, length+1)) {
			length = span(text, length+1, isAlnum)
		}
		return numberToken, length, ""
	case c == '"':
		return classifyString(text)
	default:
		return classifyOperator(text)
	}
}

func classifyWord(text string) (lexer.TokenType, int, string) {
	length := span(text, 0, func(c byte) bool { return isAlnum(c) || c == '_' })
	switch next := peek(text, length); {
	case next == '(' && isKeyword(text[:length]):
		return 0, 0, fmt.Sprintf("%q reads as a call: put a space before the bracket", text[:length+1])
	case next == '(':
		return callToken, length + 1, ""
	case next == '[':
		return openToken, length + 1, ""
	}
	switch length = joined(text, length, "_."); {
	case strings.HasPrefix(text[length:], ".*"):
		return wildcardToken, length + len(".*"), ""
	case isKeyword(text[:length]):
		return keywordToken, length, ""
	default:
		return nameToken, length, ""
	}
}

// classifyPrefixed reads a node or a variable, or the start of an enumeration of them.
func classifyPrefixed(text string, kind lexer.TokenType, separators string) (lexer.TokenType, int, string) {
	length := joined(text, 1, separators)
	if open := span(text, length, func(c byte) bool { return isOneOf(c, separators) }); peek(text, open) == '[' {
		return openToken, open + 1, ""
	}
	return kind, length, ""
}

// classifyQuoted reads a name between single quotes, in which two of those stand for one.
func classifyQuoted(text string) (lexer.TokenType, int, string) {
	for i := strings.IndexByte(text, '\'') + 1; i < len(text); i++ {
		if text[i] != '\'' {
			continue
		}
		if i++; peek(text, i) != '\'' {
			return quotedToken, i, ""
		}
	}
	return 0, 0, "this name's quote is never closed"
}

func classifyString(text string) (lexer.TokenType, int, string) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return stringToken, i + 1, ""
		case '\\':
			if i++; !isOneOf(peek(text, i), `btnfr"'\`) {
				return 0, 0, `in a string, a backslash comes before one of b t n f r " ' \`
			}
		}
	}
	return 0, 0, "this string is never closed"
}

func classifyOperator(text string) (lexer.TokenType, int, string) {
	switch text[:min(2, len(text))] {
	case "+=", "-=", "*=", "/=", "%=":
		return assignToken, 2, ""
	case "==", "!=", "<=", ">=", "&&", "||", ">>", "..":
		return operatorToken, 2, ""
	}
	switch c := text[0]; {
	case c == '=':
		return assignToken, 1, ""
	case isOneOf(c, ";,:{}()<>+-*/%^#!_"):
		return operatorToken, 1, ""
	}
	r, _ := utf8.DecodeRuneInString(text)
	return 0, 0, fmt.Sprintf("unexpected character %#U", r)
}

func isKeyword(word string) bool {
	switch word {
	case "namespace", "import", "export", "to", "for", "in", "if", "else":
		return true
	}
	return false
}

// joined returns the end of the letters and digits from i on, each of which may follow one separator.
func joined(text string, i int, separators string) int {
	for {
		if i = span(text, i, isAlnum); !isOneOf(peek(text, i), separators) || !isAlnum(peek(text, i+1)) {
			return i
		}
		i++
	}
}

// span returns the end of the bytes from i on that are accepted.
func span(text string, i int, accept func(byte) bool) int {
	for i < len(text) && accept(text[i]) {
		i++
	}
	return i
}

func peek(text string, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

func isLetter(c byte) bool              { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool               { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool               { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool               { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isOneOf(c byte, bytes string) bool { return strings.IndexByte(bytes, c) >= 0 }
