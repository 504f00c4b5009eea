package cluster_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

type stagedSettings struct {
	Address string `yaml:"address"`
}

// readStaged reads a file, whose source may be "staged".
func readStaged(t *testing.T, p *stagedPlatform, text string) (*cluster.Cluster, error) {
	t.Helper()
	file, err := cluster.Read(strings.NewReader(text))
	require.NoError(t, err)
	platform, err := file.Platform("here", cluster.NewSource("staged", func(s stagedSettings, dir string) (*stagedPlatform, error) {
		assert.Equal(t, "here", dir)
		if s.Address == "" {
			return nil, errors.New("it needs an address")
		}
		return p, nil
	}))
	if err != nil {
		return nil, err
	}
	return file.ReadLive(t.Context(), platform)
}

const stagedSource = "source: {staged: {address: x}}\n"

func TestBadSources(t *testing.T) {
	const one = "line 1: source must name one platform, with its settings below that: the sources are staged"
	for text, want := range map[string]string{
		"source:":                              one,
		"source: {staged: {}, other: {}}":      one,
		"source: staged":                       one,
		"source: {staged: ssh://me:secret@x}":  "line 1: staged: expected keys and values, each key with a colon and a plain space after it",
		"source:\n  stagde: {}":                `line 2: unknown source "stagde" (did you mean "staged"?): the sources are staged`,
		"source:\n  staged:":                   "line 2: staged: it needs an address",
		"source:\n  staged:\n    addresss: x":  `line 3: unknown key "addresss" (did you mean "address"?)`,
		stagedSource + "nodes: {a: {mem: 64}}": "line 2: mem: 64 needs a unit, as in 64MiB or 64GiB",
	} {
		_, err := readStaged(t, newStagedPlatform(), text)
		assert.EqualError(t, err, want, text)
	}
}

func TestALiveClusterKeepsAReserve(t *testing.T) {
	for text, want := range map[string]int64{
		"":                                      2 << 30,
		"resources: {mem: {overcommit: 1.5}}":   2 << 30,
		"resources: {mem: {reserve: 0}}":        0,
		"resources: {mem: {reserve: 16384MiB}}": 16 << 30,
	} {
		c, err := readStaged(t, newStagedPlatform(), stagedSource+text)
		require.NoError(t, err)
		assert.Equal(t, want, c.Resources[cluster.Mem].Reserve, text)
	}
}

func TestAFileCannotContradictWhatIsSeenOfANode(t *testing.T) {
	const size = "cpu: 8, mem: 64GiB"
	for _, test := range []struct {
		node     int // web runs on the first
		seen     cluster.NodeState
		declared string
		want     cluster.NodeState
	}{
		{0, cluster.Up, "state: cordoned", cluster.Cordoned},
		{0, cluster.Up, "state: standby", cluster.Up},
		{0, cluster.Up, "state: off", cluster.Cordoned},
		{0, cluster.Maintenance, "state: up", cluster.Maintenance},
		{0, cluster.Unreachable, size, cluster.Unreachable},
		{0, cluster.Unreachable, "state: up", cluster.Unreachable},
		{0, cluster.Unreachable, "state: maintenance", cluster.Unreachable},
		{0, cluster.Unreachable, "state: failed", cluster.Failed},
		{0, cluster.Unreachable, "state: standby, " + size, cluster.Unreachable},
		{1, cluster.Unreachable, "state: standby, " + size, cluster.Standby},
		{1, cluster.Unreachable, "state: standby", cluster.Off},
		{1, cluster.Unreachable, "state: off", cluster.Off},
	} {
		p := newStagedPlatform()
		p.undergo(nodeBecomes(test.node, test.seen))
		c, err := readStaged(t, p, fmt.Sprintf("%snodes: {%s: {%s}}", stagedSource, p.now.Nodes[test.node].Name, test.declared))
		require.NoError(t, err)
		assert.Equal(t, test.want, c.Nodes[test.node].State, "%+v", test)
	}

	_, err := readStaged(t, newStagedPlatform(), stagedSource+"nodes: {a: {state: failed}}")
	assert.ErrorContains(t, err, "a is declared failed, but it answers")
}

func TestAFileCannotContradictWhatIsSeenOfAVM(t *testing.T) {
	for _, declared := range []string{"node: b", "state: stopped", "state: pending", "movingTo: c", "id: 2"} {
		p := newStagedPlatform()
		c, err := readStaged(t, p, stagedSource+"vms: {web: {"+declared+"}}")
		require.NoError(t, err)
		assert.Equal(t, p.now.VMs, c.VMs, declared)
	}

	p := newStagedPlatform()
	p.undergo(webStops)
	c, err := readStaged(t, p, stagedSource+"vms: {web: {state: pending}}")
	require.NoError(t, err)
	assert.Equal(t, cluster.Pending, c.VMs[0].State)
}
