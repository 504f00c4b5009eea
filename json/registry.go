package json

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
)

// Codec is the JSON form of one type of view, constraint or objective: an
// object with an "id" and the type's own keys.
type Codec struct{ addTo func(*Registry) error }

// Constraint returns the codec of the constraint C. The function lists its
// fields, and serves both to read and to write them.
func Constraint[C constraint.Constraint](id string, fields func(*Fields, *C)) Codec {
	return Codec{func(r *Registry) error {
		return r.constraints.addPlugin(byValue[constraint.Constraint](id, fields))
	}}
}

// Objective returns the codec of the objective O, as [Constraint] does.
func Objective[O constraint.Objective](id string, fields func(*Fields, *O)) Codec {
	return Codec{func(r *Registry) error {
		return r.objectives.addPlugin(byValue[constraint.Objective](id, fields))
	}}
}

// View returns the codec of the view *V, as [Constraint] does. Reading starts from a zero V.
func View[V any, P interface {
	*V
	model.View
}](id string, fields func(*Fields, P)) Codec {
	read := func(f *Fields) P {
		v := P(new(V))
		fields(f, v)
		return v
	}
	return Codec{func(r *Registry) error { return r.views.addPlugin(pair[model.View](id, read, fields)) }}
}

// Registry reads and writes documents that may hold plugins' types. Any number
// of goroutines may use one.
type Registry struct {
	views       family[model.View]
	constraints family[constraint.Constraint]
	objectives  family[constraint.Objective]
}

// NewRegistry returns a registry of the built-in codecs and the given ones. It
// fails if two have the same id or the same type.
func NewRegistry(codecs ...Codec) (*Registry, error) {
	r := builtIn()
	for _, c := range codecs {
		if c.addTo == nil {
			continue
		}
		if err := c.addTo(r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func builtIn() *Registry {
	return &Registry{
		views:       newFamily("view", viewCodecs()),
		constraints: newFamily("constraint", constraintCodecs()),
		objectives:  newFamily("objective", objectiveCodecs()),
	}
}

// codec converts one type that implements the interface I.
type codec[I any] struct {
	id     string
	goType reflect.Type
	read   func(*Fields) I
	write  func(*Fields, I)
	// accepts tells apart the values of a type that has several ids. It may be nil.
	accepts func(I) bool
}

// pair makes a codec for T, which implements I.
func pair[I, T any](id string, read func(*Fields) T, write func(*Fields, T)) codec[I] {
	return codec[I]{
		id: id, goType: reflect.TypeFor[T](),
		read:  func(f *Fields) I { return any(read(f)).(I) },
		write: func(f *Fields, value I) { write(f, any(value).(T)) },
	}
}

// byValue makes a codec from a list of fields, which is nil if there are none.
func byValue[I, T any](id string, fields func(*Fields, *T)) codec[I] {
	if fields == nil {
		fields = func(*Fields, *T) {}
	}
	read := func(f *Fields) (value T) {
		fields(f, &value)
		return value
	}
	return pair[I](id, read, func(f *Fields, value T) { fields(f, &value) })
}

// family holds the codecs of the views, of the constraints or of the objectives.
type family[I any] struct {
	noun   string
	byID   map[string]codec[I]
	byType map[reflect.Type][]codec[I]
}

func newFamily[I any](noun string, codecs []codec[I]) family[I] {
	fam := family[I]{noun, map[string]codec[I]{}, map[reflect.Type][]codec[I]{}}
	for _, c := range codecs {
		fam.add(c)
	}
	return fam
}

func (fam *family[I]) add(c codec[I]) {
	fam.byID[c.id] = c
	fam.byType[c.goType] = append(fam.byType[c.goType], c)
}

func (fam *family[I]) addPlugin(c codec[I]) error {
	if other, taken := fam.byID[c.id]; taken {
		return fmt.Errorf("%v and %v both have the %s id %q", other.goType, c.goType, fam.noun, c.id)
	}
	if others := fam.byType[c.goType]; others != nil {
		return fmt.Errorf("%v has two codecs, %q and %q", c.goType, others[0].id, c.id)
	}
	contain := func(f *Fields) {
		if cause := recover(); cause != nil {
			f.fail(fmt.Errorf("the codec of the %s %q panicked: %v", fam.noun, c.id, cause))
		}
	}
	guarded := c
	guarded.read = func(f *Fields) I { defer contain(f); return c.read(f) }
	guarded.write = func(f *Fields, value I) { defer contain(f); c.write(f, value) }
	fam.add(guarded)
	return nil
}

// read returns the zero I for an unknown id.
func (fam *family[I]) read(r *reader, object tree.Value) (value I) {
	id := object.Get("id")
	c, ok := fam.byID[id.Text()]
	if !ok {
		id.Failf("unknown %s id %.60q%s; if it is a plugin's, use a program built with that plugin (docs/plugins/extending.md)",
			fam.noun, id.Text(), suggest.Hint(id.Text(), maps.Keys(fam.byID)))
		return value
	}
	r.readFields(object, func(f *Fields) { value = c.read(f) })
	return value
}

func (fam *family[I]) write(w *writer, value I) {
	for _, c := range fam.byType[reflect.TypeOf(value)] {
		if c.accepts == nil || c.accepts(value) {
			w.open('{')
			w.key("id").text(c.id)
			c.write(&w.fields, value)
			w.close('}')
			return
		}
	}
	w.fail(fmt.Errorf("the %s of type %T has no JSON codec", fam.noun, value))
}
