package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// WriteAfter writes the file as it would be for a later state of its cluster, such
// as [Cluster.After] returns. It changes the states of nodes and VMs, where VMs are
// and the overcommit of CPU, and leaves all other text as it is, comments included.
//
// A file with a source has no such text, so the whole cluster is written in its place.
func (f *File) WriteAfter(w io.Writer, after *Cluster) error {
	if _, live := f.Source(); live {
		return Write(w, after)
	}
	// A change to an anchor also reaches its aliases, which the next round sets right.
	// The last round finds no difference, and so proves the text.
	for range 2 * maxDepth {
		shown := new(Cluster) // which need not be valid between two rounds
		if err := (&decoder{Cluster: shown}).file(f.section()); err != nil {
			return err
		}
		e := editor{text: f.text, newline: "\n"}
		if err := e.compare(f.section(), shown, after); err != nil {
			return err
		}
		if len(e.edits) == 0 {
			_, err := w.Write(f.text)
			return err
		}
		text, err := e.apply()
		if err != nil {
			return err
		}
		if f, err = parse(text); err != nil {
			return errors.Join(errUneditable, err)
		}
	}
	return errUneditable
}

var errUneditable = errors.New("the cluster file cannot be edited as it is written: keep each name and state on one line")

// editor collects changes to the text of a file.
type editor struct {
	text    []byte
	newline string
	json    bool // the file must remain JSON
	edits   []edit
}

// edit is a change that starts at a place. It gets the new text so far and the old
// text from there on, and returns both as it leaves them, or false.
type edit struct {
	line, column int
	apply        func(done, rest []byte) (_, _ []byte, ok bool)
}

func (e *editor) compare(root Section, shown, wanted *Cluster) error {
	if !slices.EqualFunc(shown.Nodes, wanted.Nodes, func(a, b Node) bool { return a.Name == b.Name }) ||
		!slices.EqualFunc(shown.VMs, wanted.VMs, func(a, b VM) bool { return a.Name == b.Name }) {
		return errors.New("the cluster has other nodes or VMs than its file")
	}
	if bytes.Contains(e.text, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	e.json = root.node.Style&yaml.FlowStyle != 0 && root.node.Content[0].Style&yaml.DoubleQuotedStyle != 0
	if ratio := wanted.Resources[CPU].Overcommit; ratio != 0 && ratio != shown.Resources[CPU].Overcommit {
		e.set(root.node, []string{"resources", CPU, "overcommit"}, formatNumber(ratio))
	}
	for i, entry := range entries(root, "nodes") {
		if state := wanted.Nodes[i].State; state != shown.Nodes[i].State {
			e.set(entry, []string{"state"}, e.quote(state.String()))
		}
	}
	for i, entry := range entries(root, "vms") {
		was, is := &shown.VMs[i], &wanted.VMs[i]
		switch {
		case was.Node == is.Node && was.State == is.State && was.MovingTo == is.MovingTo:
			continue
		case entry.Kind == yaml.AliasNode:
			e.unalias(entry)
			continue
		case was.Node != is.Node:
			e.set(entry, []string{"node"}, e.quote(is.Node))
		}
		if was.State != is.State {
			e.set(entry, []string{"state"}, e.quote(is.State.String()))
		}
		if was.MovingTo != is.MovingTo {
			e.setMovingTo(entry, is.MovingTo)
		}
	}
	return nil
}

func entries(root Section, key string) (values []*yaml.Node) {
	if section, ok := root.find(key); ok {
		for _, value := range section.Members() {
			values = append(values, value.node)
		}
	}
	return values
}

func (e *editor) quote(text string) string {
	if e.json {
		return string(appendQuoted(nil, text))
	}
	return quote(text)
}

// member returns a key that a map has itself, and not through <<, and its value.
func member(m *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; i < len(m.Content); i += 2 {
		if resolved(m.Content[i]).Value == name {
			return m.Content[i], m.Content[i+1]
		}
	}
	return nil, nil
}

// set gives the scalar at a path below n a value, and adds what is missing of the path.
func (e *editor) set(n *yaml.Node, path []string, value string) {
	if len(path) == 0 {
		e.replace(n, value)
		return
	}
	if n.Kind == yaml.AliasNode {
		e.unalias(n)
		return
	}
	if _, inner := member(n, path[0]); inner != nil {
		e.set(inner, path[1:], value)
		return
	}
	if _, merges := member(n, "<<"); merges != nil && len(path) > 1 { // a new map would hide the merged one
		if inherited, ok := (Section{node: n, fault: new(error)}).find(path[0]); ok {
			e.set(inherited.node, path[1:], value)
			return
		}
	}
	for _, key := range slices.Backward(path[1:]) {
		value = "{" + e.quote(key) + ": " + value + "}"
	}
	if pair := e.quote(path[0]) + ": " + value; len(n.Content) == 0 {
		e.replace(n, "{"+pair+"}")
	} else {
		e.insert(n, pair)
	}
}

// unalias makes an alias a map of its own, which a later round can add to.
func (e *editor) unalias(n *yaml.Node) { e.replace(n, "{<<: *"+n.Value+"}") }

var (
	properties = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)
	delimited  = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\*[\w-]+|\{\s*\})`)
)

// cutValue splits text after the scalar, alias or empty map that starts it.
func cutValue(text []byte, n *yaml.Node) (rest []byte, ok bool) {
	if n.Kind == yaml.ScalarNode && n.Style&^yaml.TaggedStyle == 0 {
		return bytes.CutPrefix(text, []byte(n.Value))
	}
	token := delimited.Find(text)
	return text[len(token):], token != nil
}

func (e *editor) replace(n *yaml.Node, value string) {
	e.edits = append(e.edits, edit{n.Line, n.Column, func(done, rest []byte) (_, _ []byte, ok bool) {
		kept := properties.Find(rest)
		done = append(done, kept...)
		if n.Kind == yaml.ScalarNode && n.Value == "" && bytes.HasSuffix(done, []byte(":")) {
			done = append(done, ' ')
		}
		rest, ok = cutValue(rest[len(kept):], n)
		return append(done, value...), rest, ok
	}})
}

// insert adds a pair to a map, ahead of the first that is not the format's version.
func (e *editor) insert(m *yaml.Node, pair string) {
	key := m.Content[0]
	if key.Value == "reseat" && len(m.Content) > 2 {
		key = m.Content[2]
	}
	if m.Style&yaml.FlowStyle != 0 {
		e.edits = append(e.edits, edit{key.Line, key.Column, func(done, rest []byte) (_, _ []byte, ok bool) {
			return append(done, pair+", "...), rest, true
		}})
		return
	}
	line := []byte(strings.Repeat(" ", key.Column-1) + pair + e.newline)
	e.edits = append(e.edits, edit{key.Line, 1, func(done, rest []byte) (_, _ []byte, ok bool) {
		return slices.Insert(done, aboveComments(done), line...), rest, true
	}})
}

// aboveComments returns where the comments that end some lines start, so that they
// can stay with the key below them. Those that head the file stay at its head.
func aboveComments(lines []byte) int {
	for end := len(lines); end > 0; {
		start := bytes.LastIndexByte(lines[:end-1], '\n') + 1
		if !bytes.HasPrefix(bytes.TrimSpace(lines[start:end]), []byte("#")) {
			return end
		}
		end = start
	}
	return len(lines)
}

var (
	movingToKey = regexp.MustCompile(`^["']?movingTo["']?\s*:\s*`)
	nextInFlow  = regexp.MustCompile(`^\s*,\s*`)
	endOfLine   = regexp.MustCompile(`^[ \t]*(?:\r?\n|$)`)
)

func (e *editor) setMovingTo(entry *yaml.Node, node string) {
	key, value := member(entry, "movingTo")
	if node != "" {
		e.set(entry, []string{"movingTo"}, e.quote(node))
		return
	}
	if key == nil || value.Anchor != "" { // it is merged in, or others refer to it
		e.set(entry, []string{"movingTo"}, "null")
		return
	}
	e.edits = append(e.edits, edit{key.Line, key.Column, func(done, rest []byte) (_, _ []byte, ok bool) {
		rest, ok = cutValue(rest[len(movingToKey.Find(rest)):], value)
		if comma := nextInFlow.Find(rest); comma != nil {
			return done, rest[len(comma):], ok
		} else if entry.Style&yaml.FlowStyle != 0 {
			return bytes.TrimSuffix(bytes.TrimRight(done, " \t"), []byte(",")), rest, ok
		} else if end := endOfLine.Find(rest); end != nil {
			return bytes.TrimRight(done, " "), rest[len(end):], ok
		}
		return done, rest, ok
	}})
}

// apply returns the text with the edits made.
func (e *editor) apply() ([]byte, error) {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	done, copied := make([]byte, 0, len(e.text)+len(e.text)/16), 0
	at := cursor{text: e.text, line: 1, column: 1}
	for _, change := range e.edits {
		at.seek(change.line, change.column)
		if at.offset < copied {
			continue // the edit before took that text, and the next round sees to this one
		}
		var rest []byte
		var ok bool
		if done, rest, ok = change.apply(append(done, e.text[copied:at.offset]...), e.text[at.offset:]); !ok {
			return nil, &Error{change.line, errUneditable}
		}
		copied = len(e.text) - len(rest)
	}
	return append(done, e.text[copied:]...), nil
}

// cursor counts lines and columns as the parser does.
type cursor struct {
	text                 []byte
	offset, line, column int
}

func (c *cursor) seek(line, column int) {
	for c.offset < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		r, size := utf8.DecodeRune(c.text[c.offset:])
		c.offset, c.column = c.offset+size, c.column+1
		if r == '\n' || r == '\r' && !bytes.HasPrefix(c.text[c.offset:], []byte("\n")) || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			c.line, c.column = c.line+1, 1
		}
	}
}
