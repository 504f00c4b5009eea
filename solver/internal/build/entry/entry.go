// Package entry lets package build into package problem, which thus exports
// nothing that mentions an internal type.
package entry

import (
	"context"
	"log/slog"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Built is a finished problem.
type Built struct {
	Spec *spec.Problem
	// Plan turns a solution into actions, and lets the views amend them.
	Plan func(*spec.Solution) (*plan.Plan, error)
}

// Build is set once, as package problem is initialised. Injectors is a problem.Injectors.
var Build func(ctx context.Context, inst constraint.Instance, injectors any, watch *spec.Watch, trace *slog.Logger) (*Built, error)
