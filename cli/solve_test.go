package cli_test

import (
	"bytes"
	"context"
	"io"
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
