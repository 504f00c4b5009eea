package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

func parseFile(text string) (*cluster.Cluster, error) {
	f, err := cluster.Read(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return f.Cluster()
}

func clusterOf(t testing.TB, text string) *cluster.Cluster {
	t.Helper()
	c, err := parseFile(text)
	require.NoError(t, err)
	return c
}

// steps returns each action as "migrate a n1 n2", "start a n2" or "boot n3".
func steps(r *cluster.Result) (texts []string) {
	for _, a := range r.Actions {
		texts = append(texts, strings.Join(strings.Fields(fmt.Sprint(a.Action, " ", a.VM, " ", a.From, " ", a.To, " ", a.Node)), " "))
	}
	return texts
}

// edited returns text with each old part replaced by the new one that follows it.
func edited(t testing.TB, text string, oldThenNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldThenNew); i += 2 {
		require.Contains(t, text, oldThenNew[i])
		text = strings.Replace(text, oldThenNew[i], oldThenNew[i+1], 1)
	}
	return text
}
