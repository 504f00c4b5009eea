package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/reseat-go/reseat/internal/plaintext"
)

// The limits past which a file is refused, which docs/operators/cluster-file.md lists.
const (
	maxFileBytes = 64 * MiB
	maxValues    = 10_000_000 // with each alias counted as what it stands for
	maxDepth     = 32
	maxResources = 100
	maxNameBytes = 1000
)

// format is the version of the file that this package reads and writes.
const format = 1

// fileKeys are those at the top of a file.
var fileKeys = []string{"reseat", "source", "snapshot", "resources", "migration", "quorum", "nodes", "vms", "rules", "notes"}

// File is a cluster file, parsed but not yet understood.
type File struct {
	text []byte
	root *yaml.Node
}

// Read parses a cluster file, which may be gzipped, start with a byte-order mark
// or be in UTF-16. A fault is an [*Error].
func Read(r io.Reader) (*File, error) {
	plain, err := plaintext.NewReader(r)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(plain, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if int64(len(text)) > maxFileBytes {
		return nil, &Error{Err: fmt.Errorf("the file is over the limit of %s", RoundBytes(maxFileBytes))}
	}
	return parse(spellOutJSON(text))
}

// jsonEscape matches the two escapes of JSON that the parser lacks, and a backslash so as to skip it.
var jsonEscape = regexp.MustCompile(`(?i)\\(?:\\|/|ud[89ab]..\\ud...)`)

// spellOutJSON replaces those escapes by their characters, if the text is JSON.
func spellOutJSON(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\`)) || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		if escape[1] == '\\' {
			return escape
		}
		character, _ := jsontext.AppendUnquote(nil, fmt.Appendf(nil, `"%s"`, escape)) // the text is valid
		return character
	})
}

var errTooManyValues = fmt.Errorf("the file is over the limit of %d values, with its aliases spelt out", maxValues)

func parse(text []byte) (*File, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	f := &File{text: text}
	unread := bytes.NewReader(text)
	for decoder := yaml.NewDecoder(unread); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return nil, yamlError(err, text[:len(text)-unread.Len()])
		case document.Content[0].Tag == "!!null":
		case f.root != nil:
			return nil, &Error{document.Line, errors.New("a second document starts here, and a file holds one cluster")}
		default:
			f.root = document.Content[0]
		}
	}
	if f.root == nil {
		return nil, &Error{Err: errors.New("the file is empty")}
	}
	budget := maxValues
	if err := measure(f.root, 0, &budget); err != nil {
		return nil, err
	}
	return f, nil
}

// checkText refuses what the parser would take long over, or refuse with no line.
func checkText(text []byte) error {
	marks := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	if max(marks(","), marks("- "), 2*marks(":"), 2*marks("? ")) > maxValues {
		return &Error{Err: errTooManyValues}
	}
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	bad := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	return &Error{lineAt(text, bad), errors.New("the file must be UTF-8, or UTF-16 with a byte-order mark")}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// measure walks a value as a reader would, through its aliases, and so also finds one that holds itself.
func measure(n *yaml.Node, depth int, budget *int) error {
	*budget--
	if *budget < 0 {
		return &Error{n.Line, errTooManyValues}
	}
	if depth > maxDepth {
		return &Error{n.Line, fmt.Errorf("values are nested deeper than the limit of %d", maxDepth)}
	}
	for _, child := range resolved(n).Content {
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) section() Section { return Section{node: f.root, fault: new(error)} }

// Source returns the section that names a live platform, if the file has one.
func (f *File) Source() (Section, bool) { return f.section().find("source") }

// Cluster returns the cluster that the file describes. A file with a source
// describes none by itself: see [File.Over].
func (f *File) Cluster() (*Cluster, error) {
	if source, ok := f.Source(); ok {
		return nil, source.Errorf("the nodes and VMs come from a source, which was not read")
	}
	return decode(f.section(), new(Cluster), nil)
}

// Over returns a copy of a cluster that was read live, with what the file adds:
// resources, limits and rules, and keys for the nodes and VMs that it selects.
// A selection that matches nothing becomes a note.
func (f *File) Over(live *Cluster) (*Cluster, error) {
	c := live.clone()
	c.Live = true
	return decode(f.section(), c, live)
}
