package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
)

func TestLicenceIsARuleOfAClusterFile(t *testing.T) {
	const file = `
nodes: {n1: {cpu: 8, mem: 32G}, n2: {cpu: 8, mem: 32G}}
vms:
  sql-01: {node: n1, cpu: 1, mem: 4G}
  sql-02: {node: n2, cpu: 1, mem: 4G, pinned: true}
rules: [{licence: sql-*, max: 1}]`
	var out strings.Builder
	require.Zero(t, cli.Run(t.Context(), []string{"repair", "-"}, strings.NewReader(file), &out, &out, Plugin()), out.String())
	assert.Regexp(t, `migrate sql-01 +n1 +n2 .* serves the rule \{licence: sql-\*, max: 1\} \(line 6\)`, out.String())
}
