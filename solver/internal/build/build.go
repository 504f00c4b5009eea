// Package build turns an instance into the problem that the engines read.
package build

import (
	"context"
	"log/slog"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/build/entry"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Options may all be left out.
type Options struct {
	// Bindings add to the built-in injectors.
	Bindings []inject.Binding
	Watch    *spec.Watch
	Trace    *slog.Logger
}

// Built is a finished problem.
type Built = entry.Built

// Problem runs the injectors of a valid instance. Its error is a *spec.Fault, the
// context's if that ends a long injection, or else the instance's fault.
func Problem(ctx context.Context, inst constraint.Instance, o Options) (*Built, error) {
	return entry.Build(ctx, inst, inject.NewMapper(o.Bindings...), o.Watch, o.Trace)
}
