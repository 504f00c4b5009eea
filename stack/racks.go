package stack

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
)

// racksView is the view that says which rack each machine stands in. A rack is
// known by its place in the configured order.
type racksView struct {
	names []string // never changed, so clones share it
	of    model.Table[model.Node, int64]
}

const racksID = "aggiestack.racks"

func (*racksView) ID() string               { return racksID }
func (*racksView) Substitute(_, _ model.VM) {}
func (*racksView) Informative()             {}

func (r *racksView) Clone() model.View { return &racksView{r.names, r.of.Clone()} }

func (r *racksView) Equal(other model.View) bool {
	o, ok := other.(*racksView)
	return ok && slices.Equal(r.names, o.names) && r.of.EqualFunc(&o.of, func(a, b int64) bool { return a == b })
}

// members returns the machines of each rack, in configured order.
func (r *racksView) members() [][]model.Node {
	members := make([][]model.Node, len(r.names))
	for n, rack := range r.of.All() {
		members[rack] = append(members[rack], n)
	}
	return members
}

func (r *racksView) fields(f *json.Fields) {
	f.Texts("names", &r.names)
	f.NodeAmounts("nodes", &r.of)
}

// Validate reports a machine that is in no rack.
func (r *racksView) Validate(m *model.Model) error {
	for n := range m.Nodes() {
		if rack, ok := r.of.Get(n); !ok || rack >= int64(len(r.names)) {
			return fmt.Errorf("%s is in no rack", m.NodeName(n))
		}
	}
	return nil
}
