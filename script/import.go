package script

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/script/internal/syntax"
)

// folder is a place in which to look for imports.
type folder struct {
	name  string
	files fs.FS
}

// source is a file in a folder.
type source struct {
	folder
	path string
}

// outcome is that of an imported file. It is the zero value while the file runs.
type outcome struct {
	file *file
	err  error
}

type export struct {
	value    value
	audience []string
}

func (e export) reaches(namespace string) bool {
	return slices.ContainsFunc(e.audience, func(audience string) bool {
		prefix, wildcard := strings.CutSuffix(audience, "*")
		return audience == namespace || wildcard && strings.HasPrefix(namespace, prefix)
	})
}

func (f *file) export(e *syntax.Export) error {
	for _, target := range e.Variables {
		names, err := f.variableNames(target)
		if err != nil {
			return err
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
			v, err := f.variable(name)
			if err != nil {
				return placed(target.Start(), err)
			}
			f.exports[name] = export{v, e.Audience}
		}
	}
	return f.spend(objectSteps * len(e.Variables))
}

// importAll runs "import a.b;" or "import a.b.*;".
func (f *file) importAll(pattern string) error {
	stem, wildcard := strings.CutSuffix(pattern, ".*")
	err := f.importFrom(stem, wildcard)
	if err != nil {
		f.faulty = append(f.faulty, "$"+stem+".")
		return fmt.Errorf("import %s: %w", pattern, err)
	}
	return nil
}

func (f *file) importFrom(stem string, wildcard bool) error {
	sources, err := f.find(strings.ReplaceAll(stem, ".", "/"), wildcard)
	if err != nil {
		return err
	}
	var vms *set
	for _, s := range sources {
		imported, err := f.load(s)
		if err != nil {
			return err
		}
		f.script.Imports = append(f.script.Imports, imported.script)
		for _, name := range slices.Sorted(maps.Keys(imported.exports)) {
			e := imported.exports[name]
			if !e.reaches(f.script.Namespace) {
				continue
			}
			full := "$" + imported.script.Namespace
			switch {
			case name != me:
				full += "." + name[1:]
			case vms == nil:
				vms = newSet(e.value.(*set).of, e.value.(*set).members)
			default:
				vms = f.union(vms, e.value.(*set).members)
			}
			if err := f.receive(full, e.value); err != nil {
				return err
			}
		}
	}
	if wildcard && vms != nil {
		return f.receive("$"+stem, vms)
	}
	return nil
}

func (f *file) receive(name string, v value) error {
	if _, taken := f.variables[name]; taken {
		return fmt.Errorf("%q is already defined", name)
	}
	f.variables[name] = variable{value: v, fixed: true}
	return f.admit(v)
}

// find returns the first file named stem, or with a wildcard every script in any directory so named.
func (r *run) find(stem string, wildcard bool) ([]source, error) {
	if len(r.folders) == 0 {
		return nil, errors.New("no include directory was given")
	}
	if wildcard {
		stem = path.Join(stem, "*")
	}
	pattern := stem + extension
	var sources []source
	var searched []string
	for _, folder := range r.folders {
		if !wildcard {
			// Glob would pass over a file that is there but out of reach.
			if _, err := fs.Stat(folder.files, pattern); !errors.Is(err, fs.ErrNotExist) {
				return []source{{folder, pattern}}, err
			}
		}
		paths, err := fs.Glob(folder.files, stem+anyExtension)
		if err != nil {
			return nil, err
		}
		for _, found := range paths {
			hidden := strings.HasPrefix(path.Base(found), ".") // an editor's lock, or macOS's "._" twin
			usual := withLowerExtension(found)
			if !hidden && (found == usual || !slices.Contains(paths, usual)) {
				sources = append(sources, source{folder, found})
			}
		}
		if !wildcard && len(sources) > 0 {
			return sources[:1], nil
		}
		searched = append(searched, folder.name)
	}
	if sources == nil {
		return nil, fmt.Errorf("no %s in %s", pattern, strings.Join(searched, ", "))
	}
	return sources, nil
}

// load evaluates a file the first time that it is asked for.
func (r *run) load(s source) (*file, error) {
	name := filepath.Join(s.name, filepath.FromSlash(s.path))
	if err := r.spend(100 * objectSteps); err != nil {
		return nil, err
	}
	result, known := r.imported[name]
	if !known {
		result = new(outcome)
		r.imported[name] = result
		result.file, result.err = r.evaluateSource(name, s)
	}
	if result.file == nil && result.err == nil {
		return nil, fmt.Errorf("%s imports itself", name)
	}
	return result.file, result.err
}

func (r *run) evaluateSource(name string, s source) (*file, error) {
	content, err := s.files.Open(s.path)
	if err != nil {
		return nil, err
	}
	defer content.Close() //nolint:errcheck // only read
	f, err := r.evaluate(origin{name: name, isFile: true}, content)
	faults, ok := errors.AsType[Errors](err)
	switch {
	case !ok:
		return f, err
	case len(faults) == 1:
		return nil, errors.New(faults.Error())
	default:
		return nil, fmt.Errorf("%d errors, the first being %s", len(faults), faults[0].Error())
	}
}
