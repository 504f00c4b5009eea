package plugin

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// Degree returns the plugin that measures the graded constraint C for the solver. [Join]
// it to the plugin of the constraint itself.
func Degree[C constraint.Graded](measure func(*problem.Problem, C) (problem.Degree, error)) Plugin {
	return Plugin{Bindings: []inject.Binding{inject.Degree(measure)}}
}
