package problem

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// Dependent is a View that needs others to be injected first.
type Dependent interface {
	// Dependencies returns the IDs of those views.
	Dependencies() []string
}

// Finisher is a View that has terms to post once every constraint is injected.
type Finisher interface {
	BeforeSolve(p *Problem) error
}

// Substituter is a View that is told when the plan replaces a VM by a fresh copy.
type Substituter interface {
	Substitute(old, fresh model.VM)
}

// Amender is a View that adds its own actions and events to the plan.
type Amender interface {
	Amend(d *Draft) error
}

// checkHooks reports a method that seems meant as a hook, but would never be called.
func checkHooks(v View) error {
	for _, hook := range []reflect.Type{
		reflect.TypeFor[Dependent](), reflect.TypeFor[Finisher](), reflect.TypeFor[Substituter](), reflect.TypeFor[Amender](),
	} {
		if err := checkHook(reflect.ValueOf(v), hook); err != nil {
			return err
		}
	}
	return nil
}

func checkHook(v reflect.Value, hook reflect.Type) error {
	if v.Type().Implements(hook) {
		return nil
	}
	want := hook.Method(0)
	if v.Kind() != reflect.Pointer && reflect.PointerTo(v.Type()).Implements(hook) {
		return fmt.Errorf("its injector is not a %v: the method %s takes a pointer, and the injector is a value", hook, want.Name)
	}
	if method := v.MethodByName(want.Name); method.IsValid() {
		return fmt.Errorf("its injector is not a %v: the method %s is a %v, and must be a %v", hook, want.Name, method.Type(), want.Type)
	}
	for _, i := range lookalikes(v, want.Type) {
		if name := v.Type().Method(i).Name; misspells(name, want.Name) {
			return fmt.Errorf("its injector is not a %v: the method %s must be named %s", hook, name, want.Name)
		}
	}
	return nil
}

// lookalikes returns the indexes of the methods that have a signature, unless that is Inject
// alone. It asks for no name, since the first takes as long to find as a small solve.
func lookalikes(v reflect.Value, signature reflect.Type) (methods []int) {
	for i := range v.NumMethod() {
		if v.Method(i).Type() == signature {
			methods = append(methods, i)
		}
	}
	if len(methods) == 1 && signature == reflect.TypeFor[View]().Method(0).Type {
		return nil
	}
	return methods
}

// misspells reports whether two names differ only in case and in one short run of letters.
func misspells(a, b string) bool {
	const longestSlip = 2
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= longestSlip
}
