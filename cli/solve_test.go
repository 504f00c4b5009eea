package cli_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
)

// tripwire cancels once a trace tells of a plan.
type tripwire struct{ cancel context.CancelFunc }

func (w tripwire) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("found=true")) {
		w.cancel()
	}
	return len(line), nil
}

func TestInterruptKeepsTheBestPlan(t *testing.T) {
	instance, plan := filepath.Join(t.TempDir(), "network.json"), filepath.Join(t.TempDir(), "plan.json")
	require.Zero(t, cli.Run(t.Context(), []string{"generate", "network", "--nodes", "48", "-o", instance}, nil, io.Discard, io.Discard))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out strings.Builder
	require.Zero(t, cli.Run(ctx, []string{"solve", instance, "--optimize", "--trace", "-o", plan}, nil, &out, tripwire{cancel}))
	require.Error(t, ctx.Err())
	assert.Contains(t, out.String(), "the search was cut short")
	assert.Zero(t, cli.Run(t.Context(), []string{"check", instance, plan}, nil, io.Discard, io.Discard))
}

func TestCtrlCBeforeAPlanIsCheckedGivesNoVerdict(t *testing.T) {
	const text = "nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}}\nvms: {web: {node: a, cpu: 1, mem: 1GiB}}\n"
	cluster, plan := filepath.Join(t.TempDir(), "cluster.yaml"), filepath.Join(t.TempDir(), "roll.json")
	require.NoError(t, os.WriteFile(cluster, []byte(text), 0o600))
	require.Zero(t, cli.Run(t.Context(), []string{"roll", cluster, "-o", plan}, nil, io.Discard, io.Discard))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, run := range []struct {
		args []string
		code int
	}{
		{[]string{"check", cluster, plan}, 4},
		{[]string{"report", plan, "--instance", cluster, "-o", "-"}, 4},
		{[]string{"apply", cluster, plan, "--", "false"}, 5},
	} {
		var out strings.Builder
		assert.Equal(t, run.code, cli.Run(ctx, run.args, nil, &out, &out), run.args[0])
		assert.Equal(t, "reseat: interrupted before the plan was checked\n", out.String())
	}
}
