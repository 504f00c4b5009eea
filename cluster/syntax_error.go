package cluster

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlLine      = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// slips are what mostly lies behind a syntax error in a file that was typed or pasted.
var slips = []struct {
	causes, text *regexp.Regexp
	message      string
}{
	{regexp.MustCompile(`any token`), regexp.MustCompile("(?m)^```"), "this line is a fence of Markdown: take it out"},
	{regexp.MustCompile(`any token|tab character`), regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "YAML is indented with spaces, and this line has a tab"},
	{regexp.MustCompile(``), regexp.MustCompile(`(?m)(?:^ *|^[^#\n]*:)\x{a0}`), "this line has a no-break space, where YAML needs a plain one"},
}

// yamlError words the library's error for someone who edits the file by hand.
// The text is what the library had read.
func yamlError(err error, text []byte) error {
	parts := yamlLine.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Err: err}
	}
	line, _ := strconv.Atoi(parts[1]) // the library does not name the first
	line, cause := max(line, 1), parts[2]
	for _, slip := range slips {
		if at := slip.text.FindIndex(text); at != nil && slip.causes.MatchString(cause) {
			return &Error{lineAt(text, at[0]), errors.New(slip.message)}
		}
	}
	const quoteGlobs = `; a glob that starts with * needs quotes, as in "*-db"`
	switch anchor := unknownAnchor.FindStringSubmatch(cause); {
	case anchor != nil:
		line, cause = lineAt(text, max(0, bytes.Index(text, []byte("*"+anchor[1])))), cause+quoteGlobs
	case strings.Contains(cause, "expected alphabetic or numeric"):
		cause += quoteGlobs
	case strings.Contains(cause, "expected ',' or"):
		if parts[1] != "" {
			line++ // for this fault, the library counts from 0
		}
		cause += " here or soon after; a value with ? [ ] { } or a comma in it needs quotes"
	case strings.Contains(cause, "expected key") || strings.Contains(cause, "expected '-'"):
		line, cause = firstBadLine(text, err), cause+"; is this line indented like those beside it, and is each bracket and quote paired?"
	}
	return &Error{line, errors.New(cause)}
}

// firstBadLine returns the line of a fault for which the library names the start of
// the block, however far above that is. It is the first up to which the text has that fault.
func firstBadLine(text []byte, fault error) int {
	const lookAhead = 4096 // more than the library reads past a fault
	lines := bytes.SplitAfter(text, []byte("\n"))
	first := lineAt(text, max(0, len(text)-lookAhead))
	return first + sort.Search(len(lines)-first, func(i int) bool {
		err := yaml.Unmarshal(slices.Concat(lines[:first+i]...), new(yaml.Node))
		return err != nil && err.Error() == fault.Error()
	})
}
