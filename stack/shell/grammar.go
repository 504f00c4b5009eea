package shell

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
)

const program = "aggiestack"

// command is one form of the language. Parsing, help, completion and the
// answer to a near miss all come from its fields.
type command struct {
	path       []string
	parameters []parameter
	summary    string
	example    string
	changes    bool // it may change the cloud
	run        action
}

// action carries out a command. What it writes is shown only if it succeeds.
type action func(ctx context.Context, s *session, a arguments, out io.Writer) error

// parameter is an option, or an operand if it has no option name.
type parameter struct {
	option   string // such as "--image"
	value    string // such as "IMAGE"; empty for a switch
	optional bool
}

// arguments holds the value of each parameter that was given, by its key.
type arguments map[string]string

func (a arguments) has(key string) bool {
	_, ok := a[key]
	return ok
}

func (p parameter) key() string {
	if p.option != "" {
		return p.option
	}
	return p.value
}

func (p parameter) String() string {
	form := strings.TrimSpace(p.option + " " + p.value)
	if p.optional {
		return "[" + form + "]"
	}
	return form
}

func (c *command) usage() string {
	words := slices.Clone(c.path)
	for _, p := range c.parameters {
		words = append(words, p.String())
	}
	return strings.Join(words, " ")
}

// shares returns how many words the command's path and tokens have in common at their start.
func (c *command) shares(tokens []token) int {
	n := 0
	for n < min(len(c.path), len(tokens)) && strings.EqualFold(c.path[n], tokens[n].text) {
		n++
	}
	return n
}

// grammar is a list of commands, none of whose paths starts another.
type grammar []command

// withoutProgram drops the name of the program, with which a line may start.
func withoutProgram(tokens []token) []token {
	if len(tokens) > 0 && strings.EqualFold(tokens[0].text, program) {
		return tokens[1:]
	}
	return tokens
}

// find returns the command that tokens start with, or nil.
func (g grammar) find(tokens []token) *command {
	for i := range g {
		if g[i].shares(tokens) == len(g[i].path) {
			return &g[i]
		}
	}
	return nil
}

// under returns the commands whose paths start with tokens.
func (g grammar) under(tokens []token) grammar {
	return slices.DeleteFunc(slices.Clone(g), func(c command) bool { return c.shares(tokens) < len(tokens) })
}

func (g grammar) parse(tokens []token) (*command, arguments, error) {
	c := g.find(tokens)
	if c == nil {
		return nil, nil, g.unknown(tokens)
	}
	a, err := bind(c.parameters, tokens[len(c.path):])
	if err != nil {
		return nil, nil, usageError{err, grammar{*c}}
	}
	return c, a, nil
}

// bind gives parameters their values. Options and operands may come in any order.
func bind(parameters []parameter, tokens []token) (arguments, error) {
	a := arguments{}
	for len(tokens) > 0 {
		p, err := a.parameterFor(parameters, tokens[0])
		if err != nil {
			return nil, err
		}
		if tokens, err = a.take(p, tokens); err != nil {
			return nil, err
		}
	}
	for _, p := range parameters {
		if !p.optional && !a.has(p.key()) {
			return nil, fmt.Errorf("%s is missing", p)
		}
	}
	return a, nil
}

// parameterFor returns the option that t names, or the next operand.
func (a arguments) parameterFor(parameters []parameter, t token) (parameter, error) {
	for _, p := range parameters {
		if t.isOption && p.option == t.text || !t.isOption && p.option == "" && !a.has(p.value) {
			return p, nil
		}
	}
	if t.isOption {
		return parameter{}, fmt.Errorf("unknown option %s%s", t.text, suggest.Hint(t.text, slices.Values(unusedOptions(parameters, a))))
	}
	if a.has(fileValue) {
		return parameter{}, fmt.Errorf("unexpected word %q (a file name with spaces needs quotes)", t.text)
	}
	return parameter{}, fmt.Errorf("unexpected word %q", t.text)
}

// take reads a parameter from the start of tokens, and returns the rest.
func (a arguments) take(p parameter, tokens []token) ([]token, error) {
	switch {
	case a.has(p.key()):
		return nil, fmt.Errorf("%s is given twice", p.option)
	case tokens[0].text == "":
		return nil, fmt.Errorf("%s is empty", p.value)
	case p.value == "" && len(tokens) > 1 && tokens[1].attached:
		return nil, fmt.Errorf("%s takes no value", p.option)
	case p.option == "" || p.value == "":
		a[p.key()] = tokens[0].text
		return tokens[1:], nil
	case len(tokens) < 2 || tokens[1].isOption || tokens[1].text == "":
		return nil, fmt.Errorf("%s needs its %s", p.option, p.value)
	}
	a[p.option] = tokens[1].text
	return tokens[2:], nil
}

func unusedOptions(parameters []parameter, given arguments) []string {
	var options []string
	for _, p := range parameters {
		if p.option != "" && !given.has(p.option) {
			options = append(options, p.option)
		}
	}
	return options
}

// usageError is a line that is no command, with the forms that it may have meant.
type usageError struct {
	error
	meant grammar
}

func (g grammar) unknown(tokens []token) error {
	const longestPath = 3
	var words []string
	for _, t := range tokens[:min(len(tokens), longestPath)] {
		words = append(words, t.text)
	}
	if meant := g.nearest(words); len(meant) > 0 {
		return usageError{fmt.Errorf("%.80q is not a command", join(words)), meant}
	}
	return fmt.Errorf(`%.80q is not a command; "help" lists them`, join(words))
}

// nearest returns the commands that have the most words like the typed ones, in
// any order. One that has all its words among them beats one that has not.
func (g grammar) nearest(typed []string) grammar {
	var best grammar
	bestScore := 1
	for _, c := range g {
		matched := 0
		for _, word := range c.path {
			if _, ok := suggest.Nearest(strings.TrimLeft(word, "-"), bare(typed)); ok {
				matched++
			}
		}
		score := 2 * matched
		if matched == len(c.path) {
			score++
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, c)
		}
	}
	return best
}

// bare yields words without their hyphens.
func bare(words []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, word := range words {
			if !yield(strings.TrimLeft(word, "-")) {
				return
			}
		}
	}
}
