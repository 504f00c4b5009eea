package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reseat-go/reseat/stack/internal/text"
)

// Quotes, straight or as a word processor curls them.
const (
	doubleQuotes = `"“”„`
	singleQuotes = `'‘’`
)

// split cuts a line into words. Quotes around a word, or around what follows
// its "=", keep spaces in it, and a word that starts with "#" starts a comment.
// A backslash is an ordinary character, as in a Windows path.
func split(line string) ([]string, error) {
	var words []string
	for {
		line = strings.TrimLeftFunc(line, isBlank)
		if line == "" || line[0] == '#' {
			return words, nil
		}
		end := strings.IndexFunc(line, isBlank)
		if end < 0 {
			end = len(line)
		}
		word, rest := line[:end], line[end:]
		start := 0
		if isOption(word) || len(words) > 0 && isDash(words[len(words)-1]) {
			start = strings.IndexByte(word, '=') + 1
		}
		first, width := utf8.DecodeRuneInString(word[start:])
		for _, quotes := range [...]string{doubleQuotes, singleQuotes} {
			if !strings.ContainsRune(quotes, first) {
				continue
			}
			inside := line[start+width:]
			closing := strings.IndexAny(inside, quotes)
			if closing < 0 {
				return nil, fmt.Errorf("the quote %c is not closed", first)
			}
			_, closingWidth := utf8.DecodeRuneInString(inside[closing:])
			word, rest = word[:start]+inside[:closing], inside[closing+closingWidth:]
		}
		words, line = append(words, word), rest
	}
}

// isBlank counts a byte-order mark, which scripts that were joined have in the middle.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// join is the inverse of split, for the log.
func join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.ContainsFunc(word, isBlank) {
			quoted[i] = `"` + word + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func isOption(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return strings.ContainsRune(text.Dashes, first)
}

// isDash reports whether a word has nothing but dashes.
func isDash(word string) bool { return word != "" && strings.TrimLeft(word, text.Dashes) == "" }

// token is a word of a command. An option has been given its usual spelling.
type token struct {
	text     string
	isOption bool
	attached bool // it followed an option's "="
}

// tokenize spells each option as "--name", however it was dashed, spaced or
// capitalized, and parts it from a value that follows "=". A negative number
// is a value, so that its error can say what is wrong with it.
func tokenize(words []string) []token {
	tokens := make([]token, 0, len(words))
	for ; len(words) > 0; words = words[1:] {
		word := words[0]
		if isDash(word) && len(words) > 1 && startsWithLetter(words[1]) {
			word, words = word+words[1], words[1:]
		}
		name := strings.TrimLeft(word, text.Dashes)
		if name == word || name == "" || unicode.IsDigit(rune(name[0])) {
			tokens = append(tokens, token{text: word})
			continue
		}
		name, value, hasValue := strings.Cut(name, "=")
		tokens = append(tokens, token{text: "--" + strings.ToLower(name), isOption: true})
		if hasValue {
			tokens = append(tokens, token{text: value, attached: true})
		}
	}
	return tokens
}

func startsWithLetter(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsLetter(first)
}
