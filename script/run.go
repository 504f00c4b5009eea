package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/alecthomas/participle/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script/internal/syntax"
	"github.com/reseat-go/reseat/view"
)

const (
	maxSource  = 32 << 20   // bytes in a file
	maxMembers = 1_000_000  // of a set
	maxSteps   = 50_000_000 // of a script and its imports together
	maxErrors  = 20         // reported for a file

	// A step is about the work, and the memory, of copying one member of a set.
	// What is kept in an object or a map entry of its own costs this many.
	objectSteps = 10
	errorSteps  = 500 // so that a loop of errors ends as soon as any other
)

var (
	errSteps   = errors.New(syntax.PastLimit(maxSteps, "steps"))
	errMembers = errors.New(syntax.PastLimit(maxMembers, "members in a set"))
	// errReported stands for the consequences of an earlier error, which are not worth a line.
	errReported = errors.New("already reported")
)

// run is what a script and its imports share.
type run struct {
	model     *model.Model
	vmNames   *view.Names[model.VM]
	nodeNames *view.Names[model.Node]
	folders   []folder
	templates []string
	calls     map[string][]Call

	steps      int
	imported   map[string]*outcome // by the file's name
	identities map[string]identity
	vmSets     converter[model.VM]
	nodeSets   converter[model.Node]
}

func newRun(m *model.Model, s settings) (*run, error) {
	calls, err := indexCalls(append(builtinCalls(), s.calls...))
	r := &run{
		model: m, folders: s.folders, templates: s.templates, calls: calls,
		imported: map[string]*outcome{}, identities: map[string]identity{},
		vmSets: newConverter[model.VM](), nodeSets: newConverter[model.Node](),
	}
	var found bool
	if r.vmNames, found = view.VMNames(m); !found {
		r.vmNames = view.NewVMNames()
	}
	if r.nodeNames, found = view.NodeNames(m); !found {
		r.nodeNames = view.NewNodeNames()
	}
	return r, err
}

// spend accounts for work, before it is done where it could be large.
func (r *run) spend(steps int) error {
	if r.steps += steps; r.steps > maxSteps {
		return errSteps
	}
	return nil
}

type origin struct {
	name   string
	isFile bool
}

// file is the state of one script as it runs.
type file struct {
	*run
	origin
	script *Script
	errors Errors
	halted bool // nothing more is run
	begun  bool // a statement that must follow the imports has been seen

	variables map[string]variable
	locals    []string // variables in order of creation, so that a block can end its own
	exports   map[string]export
	faulty    []string // what the variables of the imports that failed start with

	declaredVMs   model.Table[model.VM, bool]
	declaredNodes model.Table[model.Node, bool]
	mine          []value // the members of $me

	enumerations map[string]*set
	made         map[any]bool // the constraints so far, by duplicateKey
}

func (r *run) evaluate(from origin, source io.Reader) (*file, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxSource+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", from.name, err)
	}
	top := Position{from.name, 1, 1}
	if len(text) > maxSource {
		return nil, Errors{{top, syntax.PastLimit(maxSource, "bytes in a script")}}
	}
	f := &file{
		run: r, origin: from, script: &Script{Model: r.model},
		variables: map[string]variable{}, exports: map[string]export{}, enumerations: map[string]*set{}, made: map[any]bool{},
	}
	f.updateMe()
	for statement, err := range syntax.Statements(from.name, string(text)) {
		if malformed, ok := errors.AsType[participle.Error](err); ok {
			// What follows is only parsed: with a statement missing, running it would mislead.
			f.report(malformed.Position(), errors.New(malformed.Message()))
			f.halted = true
		} else if !f.halted {
			f.report(statement.Pos, cmp.Or(f.topLevel(statement), r.spend(1)))
		}
		if f.exhausted() {
			break
		}
	}
	if f.script.Namespace == "" && f.errors == nil {
		return nil, Errors{{top, errNoNamespace.Error()}}
	}
	if f.errors != nil {
		slices.SortStableFunc(f.errors, func(a, b *Error) int {
			return cmp.Or(a.Position.Line-b.Position.Line, a.Position.Column-b.Position.Column)
		})
		return nil, f.errors
	}
	return f, nil
}

// report records an error, if there is one, once for its position however often a loop meets it.
func (f *file) report(at syntax.Position, err error) {
	if err == nil {
		return
	}
	fault := locate(at, err)
	known := slices.ContainsFunc(f.errors, func(e *Error) bool { return e.Position == fault.Position })
	if !known && !errors.Is(err, errReported) && !f.exhausted() {
		f.errors = append(f.errors, fault)
	}
	f.steps += errorSteps
	f.halted = f.halted || f.exhausted()
}

// exhausted reports whether the file has failed, and can tell of no further fault.
func (f *file) exhausted() bool {
	return len(f.errors) == maxErrors || f.errors != nil && f.steps > maxSteps
}

// placed gives an error a position, unless it has a closer one.
func placed(at syntax.Position, err error) error {
	if err == nil || errors.Is(err, errReported) {
		return err
	}
	return locate(at, err)
}

func locate(at syntax.Position, err error) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	return &Error{positionOf(at), err.Error()}
}

func positionOf(at syntax.Position) Position { return Position{at.Filename, at.Line, at.Column} }
