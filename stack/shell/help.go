package shell

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const helpWord = "help"

const introduction = `AggieStack manages a small private cloud: racks, machines, images, flavors and instances.

Usage:
  aggiestack [OPTIONS]            a shell, with history and completion
  aggiestack [OPTIONS] SCRIPT     each line of a file, or of standard input if SCRIPT is "-"
  aggiestack [OPTIONS] COMMAND    one command
  aggiestack completion bash|zsh|fish|powershell

Options:
  --state FILE     keep the cloud in FILE (default: aggiestack.json for one command, otherwise in memory)
  --log FILE       append each command and its outcome to FILE (default: aggiestack-log.txt)
  --timeout TIME   let the solver take at most this long for a command (default: 10s)
  --help           print this; after a command, its example
  --version        print the version

Examples:
  aggiestack config --hardware hardware.txt
  aggiestack server create --image debian --flavor small web1
  aggiestack admin evacuate --dry-run east
  aggiestack --state lab.json setup.txt

Commands:
`

// helpTopic reports whether tokens ask for help, and returns the others.
func helpTopic(tokens []token) (topic []token, asked bool) {
	if len(tokens) > 0 && strings.EqualFold(tokens[0].text, helpWord) {
		return tokens[1:], true
	}
	isHelp := func(t token) bool { return t.isOption && (t.text == "--help" || t.text == "--h") }
	if i := slices.IndexFunc(tokens, isHelp); i >= 0 {
		return tokens[:i], true
	}
	return tokens, false
}

// help describes the commands that start with topic. Short of all, it gives their examples.
func (g grammar) help(out io.Writer, topic []token) error {
	commands := g.under(topic)
	if c := g.find(topic); c != nil {
		commands = grammar{*c}
	}
	if len(commands) == 0 {
		return g.unknown(topic)
	}
	for _, c := range commands {
		fmt.Fprintf(out, "  %s\n      %s\n", c.usage(), c.summary)
		if len(topic) > 0 && c.example != "" {
			fmt.Fprintln(out, "      Example:", program, join(c.path), c.example)
		}
	}
	return nil
}
