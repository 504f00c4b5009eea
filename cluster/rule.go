package cluster

import (
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/constraint"
)

// The kinds of rules that have fields of their own in [Rule].
const (
	Spread = "spread" // at most Max of VMs on a node, or in each value of the label Across
	Gather = "gather" // VMs on one node
	Fence  = "fence"  // VMs only on Nodes
	Ban    = "ban"    // VMs never on Nodes
)

// Rule is a constraint on the cluster, in its names.
type Rule struct {
	// Kind is one of the constants above, or the JSON id of any other constraint.
	Kind   string
	VMs    Selection
	Nodes  Selection
	Across string
	Max    int64 // 0 is 1
	// Fields is the JSON object of a rule of another kind, with selections in place
	// of ids. The constraint's first field has Kind as its key:
	//
	//	{"maxOnline": "rack=a", "amount": 3}
	Fields jsontext.Value
	// Weight, if it is not 0, makes the rule a wish.
	Weight int64
	// Name is what messages call the rule, such as "HA rule db-apart". It may be empty.
	Name string
	// Line is where a file has the rule, or 0.
	Line int

	// constraint is all there is to a rule of an instance or of a script.
	constraint constraint.Constraint
}

// simplyQuoted matches text that a message can do without the quotes of.
var simplyQuoted = regexp.MustCompile(`"([\pL\pN_.=*…-]+)"`)

// String returns what messages call the rule: its name or its text, and its line.
func (r Rule) String() string {
	text := r.Name
	if text == "" {
		const most = 4 // terms that are spelt out
		for _, terms := range []*Selection{&r.VMs, &r.Nodes} {
			if len(*terms) > most {
				*terms = append((*terms)[:most-1:most-1], "…")
			}
		}
		text = simplyQuoted.ReplaceAllString(r.entry().String(), "$1")
	}
	if r.Line > 0 {
		text += fmt.Sprintf(" (line %d)", r.Line)
	}
	return text
}

// Selection picks the VMs, or the nodes, that match any of its terms. A term is
// a name, a glob with * and ?, or label=value, whose value may be a glob too. A
// term that is some element's name picks that one alone.
type Selection []string
