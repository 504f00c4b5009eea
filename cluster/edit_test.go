package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

func TestWriteAfterChangesOnlyWhatThePlanDoes(t *testing.T) {
	actions := []cluster.Action{
		{Action: cluster.Migrate, VM: "a", From: "n1", To: "no"},
		{Action: cluster.Start, VM: "p", To: "no"},
		{Action: cluster.Shutdown, Node: "n1"},
	}
	for name, c := range map[string]struct{ before, after string }{
		"flow": {`# My cluster
reseat: 1

# The hosts
nodes:
  n1:   {cpu: 8, mem: 8G}   # old
  no:   {cpu: 8, mem: 8G}

vms:
  é: {cpu: 1, mem: 1G, node: n1, movingTo: no}
  a: {labels: {é: é}, node: 'n1', cpu: 1, mem: 1G}  # mine
  p: {cpu: 1, mem: 1G, state: pending}
`, `# My cluster
reseat: 1

resources: {cpu: {overcommit: 4}}
# The hosts
nodes:
  n1:   {state: standby, cpu: 8, mem: 8G}   # old
  no:   {cpu: 8, mem: 8G}

vms:
  é: {cpu: 1, mem: 1G, node: "no"}
  a: {labels: {é: é}, node: "no", cpu: 1, mem: 1G}  # mine
  p: {node: "no", cpu: 1, mem: 1G, state: running}
`},
		"block": {`resources:
  cpu:
nodes:
  n1:
    cpu: 8
    mem: 8G
  no: {cpu: 8, mem: 8G}
vms:
  m:
    movingTo: no
    node: n1  # for now
    cpu: 1
    mem: 1G
  p:
    node:
    state: pending
    cpu: 1
    mem: 1G
`, `resources:
  cpu: {overcommit: 4}
nodes:
  n1:
    state: standby
    cpu: 8
    mem: 8G
  no: {cpu: 8, mem: 8G}
vms:
  m:
    node: "no"  # for now
    cpu: 1
    mem: 1G
  p:
    node: "no"
    state: running
    cpu: 1
    mem: 1G
`},
		"anchors": {`resources: {cpu: {overcommit: 2}}
nodes:
  n1: &host {cpu: 8, mem: 8G}
  n2: *host
  no: {<<: *host}
vms:
  a: &vm {node: &home n1, cpu: 1, mem: 1G}
  b: {<<: *vm, state: stopped}
  c: {node: *home, state: stopped}
`, `resources: {cpu: {overcommit: 2}}
nodes:
  n1: &host {state: standby, cpu: 8, mem: 8G}
  n2: {state: up, <<: *host}
  no: {state: up, <<: *host}
vms:
  a: &vm {node: &home "no", cpu: 1, mem: 1G}
  b: {node: n1, <<: *vm, state: stopped}
  c: {node: n1, state: stopped}
`},
		"JSON": {
			`{"nodes": {"n1": {"cpu": 8, "mem": "8G"}, "no": {"cpu": 8, "mem": "8G"}}, "vms": {"m": {"node": "n1", "movingTo": "no", "cpu": 1, "mem": "1G"}}}`,
			`{"resources": {"cpu": {"overcommit": 4}}, "nodes": {"n1": {"state": "standby", "cpu": 8, "mem": "8G"}, "no": {"cpu": 8, "mem": "8G"}}, "vms": {"m": {"node": "no", "cpu": 1, "mem": "1G"}}}`,
		},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			before := strings.ReplaceAll(c.before, "\n", newline)
			f, err := cluster.Read(strings.NewReader(before))
			require.NoError(t, err, name)
			var after strings.Builder
			require.NoError(t, f.WriteAfter(&after, clusterOf(t, before).After(actions)), name)
			assert.Equal(t, strings.ReplaceAll(c.after, "\n", newline), after.String(), name)
		}
	}
}
