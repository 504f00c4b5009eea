// Package script runs btrpsl, BtrPlace's language of constraints.
//
// A script is evaluated once, from top to bottom, against a model. It yields
// constraints, each with the place where it was asked for, and a copy of the
// model that has the VMs and nodes which it declares. docs/operators/scripts.md describes
// the language.
package script

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

// Script is what a script yields.
type Script struct {
	Namespace string
	// Model is a copy of the given model, with what the script and its imports declare.
	Model *model.Model
	// Constraints are the script's own, in order and without duplicates.
	Constraints []constraint.Constraint
	// Positions tells, for each constraint, which call first asked for it.
	Positions []Position
	// Imports are the scripts that it imports. Their constraints are not among its own.
	Imports []*Script
}

// Position is a place in a script. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Error is one fault in a script.
type Error struct {
	Position Position
	Cause    string
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Cause }

// Errors lists the faults of a script by position.
type Errors []*Error

// Error gives a line to each fault.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// Option adjusts how a script runs.
type Option func(*settings)

type settings struct {
	directories []string
	folders     []folder
	calls       []Call
	templates   []string
}

// Include adds directories in which to look for imports, in order. An import
// cannot leave them, even through a symbolic link. There are none by default.
func Include(directories ...string) Option {
	return func(s *settings) { s.directories = append(s.directories, directories...) }
}

// IncludeFS adds files in which to look for imports, before any directory.
// Positions in them start with name.
func IncludeFS(name string, files fs.FS) Option {
	return func(s *settings) { s.folders = append(s.folders, folder{name, files}) }
}

// With lets scripts make further calls, such as those of plugins.
func With(calls ...Call) Option {
	return func(s *settings) { s.calls = append(s.calls, calls...) }
}

// Templates restricts declarations to these templates. Any is accepted by default.
func Templates(names ...string) Option {
	return func(s *settings) { s.templates = append(s.templates, names...) }
}

// Run evaluates the script in source, which positions will call name. It never
// changes m. If the fault is the script's, the error is an Errors.
func Run(m *model.Model, name string, source io.Reader, options ...Option) (*Script, error) {
	return evaluate(m, origin{name: name}, source, options)
}

// RunFile is Run for a file, whose name must be the last part of its namespace, and ".btrp".
func RunFile(m *model.Model, path string, options ...Option) (*Script, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close() //nolint:errcheck // only read
	return evaluate(m, origin{name: path, isFile: true}, source, options)
}

func evaluate(m *model.Model, from origin, source io.Reader, options []Option) (*Script, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	for _, directory := range s.directories {
		root, err := os.OpenRoot(directory)
		if err != nil {
			return nil, fmt.Errorf("include directory: %w", err)
		}
		defer root.Close() //nolint:errcheck // only read
		s.folders = append(s.folders, folder{directory, root.FS()})
	}
	r, err := newRun(m.Clone(), s)
	if err != nil {
		return nil, err
	}
	f, err := r.evaluate(from, source)
	if err != nil {
		return nil, err
	}
	return f.script, nil
}
