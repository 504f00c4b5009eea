// Package json reads and writes instances, plans and models in BtrPlace's JSON.
//
// Input may be gzipped, start with a byte-order mark or be in UTF-16, and its
// keys may come in any order. A fault is an [*Error], with the line, the path
// and the cause. Equal sets of nodes or VMs are stored once.
//
// Output is canonical: equal values give the same bytes. BtrPlace can read it
// unless it holds something that only reseat has.
//
// The functions of the package know the built-in views, constraints and
// objectives. A [Registry] also knows those that it is given a [Codec] for.
package json

import (
	"io"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// The limits past which a document is refused, which docs/go/json.md lists.
const (
	maxBytes          = 1 << 30
	maxTokenBytes     = 16 << 20
	maxStringBytes    = 256 << 20
	maxValues         = 40_000_000
	maxLines          = 20_000_000
	maxDepth          = 64
	maxViews          = 1_000
	maxAttributeNames = 10_000
)

// Error is a fault at some place in a document. Its fields are Line and Column,
// from 1; Path, a JSON pointer such as "/constraints/3/vm"; and Err, the cause.
type Error = tree.Error

// ReadInstance reads an instance and validates it.
func ReadInstance(r io.Reader) (constraint.Instance, error) { return builtIn().ReadInstance(r) }

// WriteInstance writes the model, the constraints and the objective of an
// instance. Its other fields have no JSON form.
func WriteInstance(w io.Writer, inst constraint.Instance) error {
	return builtIn().WriteInstance(w, inst)
}

// ReadPlan reads a plan. It does not judge it: [constraint.Verify] does.
func ReadPlan(r io.Reader) (*plan.Plan, error) { return builtIn().ReadPlan(r) }

// WritePlan writes a plan, with its origin and any dependencies.
func WritePlan(w io.Writer, p *plan.Plan) error { return builtIn().WritePlan(w, p) }

// ReadModel reads a model and validates it.
func ReadModel(r io.Reader) (*model.Model, error) { return builtIn().ReadModel(r) }

// WriteModel writes a model, less what it remembers of elements that its mapping lacks.
func WriteModel(w io.Writer, m *model.Model) error { return builtIn().WriteModel(w, m) }
