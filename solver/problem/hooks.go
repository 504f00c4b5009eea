package problem

import (
	"fmt"
	"reflect"
	"slices"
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
	value, hooks := reflect.ValueOf(v), []reflect.Type{
		reflect.TypeFor[Dependent](), reflect.TypeFor[Finisher](), reflect.TypeFor[Substituter](), reflect.TypeFor[Amender](),
	}
	missing := slices.DeleteFunc(slices.Clone(hooks), value.Type().Implements)
	// To look at a method takes as long as a small solve, and most injectors have only Inject and hooks.
	if value.Kind() == reflect.Pointer && value.NumMethod() == 1+len(hooks)-len(missing) {
		return nil
	}
	for _, hook := range missing {
		if err := checkHook(value, hook); err != nil {
			return err
		}
	}
	return nil
}

func checkHook(v reflect.Value, hook reflect.Type) error {
	want := hook.Method(0)
	if reflect.PointerTo(v.Type()).Implements(hook) {
		return fmt.Errorf("its injector is not a %v: the method %s takes a pointer, and the injector is a value", hook, want.Name)
	}
	for i := range v.NumMethod() {
		switch name, signature := v.Type().Method(i).Name, v.Method(i).Type(); {
		case name == want.Name:
			return fmt.Errorf("its injector is not a %v: the method %s is a %v, and must be a %v", hook, name, signature, want.Type)
		case signature == want.Type && misspells(name, want.Name):
			return fmt.Errorf("its injector is not a %v: the method %s must be named %s", hook, name, want.Name)
		}
	}
	return nil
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
