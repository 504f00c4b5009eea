package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/stack"
	"github.com/reseat-go/reseat/stack/internal/text"
)

// complete returns the words that may follow tokens and start with typed, or
// says that the word is the name of a file.
func (g grammar) complete(cloud *stack.Cloud, tokens []token, typed string) (choices []string, isFile bool) {
	if len(tokens) == 0 {
		choices = []string{helpWord}
	}
	tokens, _ = helpTopic(tokens)
	if c := g.find(tokens); c != nil {
		value, options := c.expects(tokens[len(c.path):])
		if value == fileValue && !isOption(typed) {
			return nil, true
		}
		if choices = namesOf(cloud, value); value == "" || isOption(typed) || value == "NAME" {
			choices = options
		}
	} else {
		for _, c := range g.under(tokens) {
			choices = append(choices, c.path[len(tokens)])
		}
	}
	return startingWith(typed, choices), false
}

// startingWith keeps the words that start as typed, dashes and letter case aside, sorted.
func startingWith(typed string, words []string) []string {
	plain := func(word string) string { return strings.ToLower(strings.TrimLeft(word, text.Dashes)) }
	words = slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(plain(word), plain(typed)) || isOption(typed) && !isOption(word)
	})
	slices.Sort(words)
	return slices.Compact(words)
}

// expects returns the value that may follow tokens, and the options that may.
func (c *command) expects(tokens []token) (value string, options []string) {
	given := arguments{}
	for len(tokens) > 0 {
		p, err := given.parameterFor(c.parameters, tokens[0])
		if err != nil {
			return "", nil
		}
		if tokens, err = given.take(p, tokens); err != nil {
			return p.value, nil
		}
	}
	operand, _ := given.parameterFor(c.parameters, token{})
	return operand.value, unusedOptions(c.parameters, given)
}

func namesOf(cloud *stack.Cloud, value string) []string {
	switch value {
	case imageValue:
		return names(cloud.Images(), func(image stack.Image) string { return image.Name })
	case flavorValue:
		return names(cloud.Flavors(), func(f stack.Flavor) string { return f.Name })
	case rackValue:
		return names(cloud.Hardware().Racks, func(r stack.Rack) string { return r.Name })
	case machineValue:
		return names(cloud.Hardware().Machines, func(m stack.Machine) string { return m.Name })
	case instanceValue:
		return names(cloud.Instances(), func(in stack.Instance) string { return in.Name })
	}
	return nil
}

func names[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func filesStartingWith(typed string) []string {
	dir, prefix := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(dir, ".")) // a folder that cannot be read offers nothing
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) || prefix == "" && name[0] == '.' || strings.ContainsFunc(name, text.Unprintable) {
			continue
		}
		if entry.IsDir() {
			name += string(os.PathSeparator)
		}
		paths = append(paths, dir+name)
	}
	return paths
}
