package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
	"github.com/reseat-go/reseat/view"
)

func TestQuotedNames(t *testing.T) {
	m, vms, nodes := model.New(), view.NewVMNames(), view.NewNodeNames()
	n := m.AddNode()
	require.NoError(t, nodes.Set(n, "rack 1/a"))
	for _, name := range []string{"web-01", "db é", "007", "ann's vm", "db.example.com", "@n1", "$x", "for", "a;b//c"} {
		require.NoError(t, vms.Set(m.AddRunningVM(n), name))
	}
	m.Attach(vms)
	m.Attach(nodes)
	run := func(statement string) (*script.Script, error) {
		return script.Run(m, "s.btrp", strings.NewReader("namespace s;\n"+statement))
	}

	for name, vm := range vms.All() {
		s, err := run(">>ban('" + strings.ReplaceAll(name, "'", "''") + "', @'rack 1/a');")
		require.NoError(t, err, name)
		require.Len(t, s.Constraints, 1)
		ban := s.Constraints[0].(constraint.BanRule)
		assert.Equal(t, vm, ban.VM, name)
		assert.Equal(t, []model.Node{n}, ban.Nodes.Elements())
	}

	for statement, want := range map[string]string{
		`root('web-02');`:          `s.btrp:2:6: unknown VM "web-02" (did you mean "web-01"?)`,
		`root(web-01);`:            `a name such as web-01 needs single quotes`,
		`root('web-01);`:           `s.btrp:2:6: this name's quote is never closed`,
		`offline(@"rack 1/a");`:    `a name has single quotes`,
		`offline(@'web-01');`:      `unknown node "web-01"`,
		`'new-01' : small;`:        `cannot be declared`,
		`{'new-01', a} : small;`:   `s.btrp:2:`,
		`root(db['web-01'..'b']);`: `s.btrp:2:`,
	} {
		_, err := run(statement)
		assert.ErrorContains(t, err, want, statement)
	}
}
