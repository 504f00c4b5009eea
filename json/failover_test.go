package json_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
)

func TestFailoverRulesComeBack(t *testing.T) {
	m := model.New()
	a, b, c := m.AddNode(), m.AddNode(), m.AddNode()
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{
		failover.AnyNode(), constraint.Soft(2, failover.AnyOf([]model.Node{a, b}, []model.Node{c})),
	}}
	var text bytes.Buffer
	require.NoError(t, json.WriteInstance(&text, inst))
	assert.Regexp(t, `\{"id": ?"failover"\}`, text.String())
	read, err := json.ReadInstance(&text)
	require.NoError(t, err)
	assert.Equal(t, inst.Constraints, read.Constraints)
}
