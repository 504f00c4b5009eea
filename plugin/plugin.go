// Package plugin bundles the three parts of an extension: the user's type, its
// JSON form and its injector. Giving the bundle to cli.Main makes a reseat
// command that knows the type. docs/plugins/extending.md walks through examples.
package plugin

import (
	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// Plugin is what reseat needs to know of an extension. The functions of this
// package make one from parts whose types the compiler checks against each other.
type Plugin struct {
	Codecs   []json.Codec
	Bindings []inject.Binding
	Calls    []script.Call
	Sources  []cluster.Source
	Listings []cluster.Listing // for the import command
}

// Constraint returns the plugin of the constraint C, whose JSON has that id and those fields.
func Constraint[C constraint.Constraint](id string, fields func(*json.Fields, *C), injector func(*problem.Problem, C) error) Plugin {
	return Plugin{Codecs: []json.Codec{json.Constraint(id, fields)}, Bindings: []inject.Binding{inject.Constraint(injector)}}
}

// Objective returns the plugin of the objective O. Its fields are nil if it has none.
func Objective[O constraint.Objective](id string, fields func(*json.Fields, *O), injector func(*problem.Problem, O) error) Plugin {
	return Plugin{Codecs: []json.Codec{json.Objective(id, fields)}, Bindings: []inject.Binding{inject.Objective(injector)}}
}

// View returns the plugin of the view *V. Each solve calls newInjector once.
func View[V any, P interface {
	*V
	model.View
}, I problem.View](id string, fields func(*json.Fields, P), newInjector func(P) I) Plugin {
	return Plugin{Codecs: []json.Codec{json.View(id, fields)}, Bindings: []inject.Binding{inject.View(newInjector)}}
}

// Source returns the plugin of a platform, which a cluster file names under
// "source". Its settings are decoded as [cluster.NewSource] says.
func Source[S any, P cluster.Platform](name string, open func(settings S, dir string) (P, error)) Plugin {
	return Plugin{Sources: []cluster.Source{cluster.NewSource(name, open)}}
}

// WithCall returns the plugin with a further call for scripts.
func (p Plugin) WithCall(call script.Call) Plugin { return Join(p, Plugin{Calls: []script.Call{call}}) }

// Join returns one plugin with the parts of all, such as a view and the constraints that read it.
func Join(plugins ...Plugin) Plugin {
	var all Plugin
	for _, p := range plugins {
		all.Codecs = append(all.Codecs, p.Codecs...)
		all.Bindings = append(all.Bindings, p.Bindings...)
		all.Calls = append(all.Calls, p.Calls...)
		all.Sources = append(all.Sources, p.Sources...)
		all.Listings = append(all.Listings, p.Listings...)
	}
	return all
}
