package cli_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
)

// ctrlC is a rule that always holds, and whose check stands for the user's patience running out.
type ctrlC struct{ press context.CancelFunc }

func (ctrlC) Describe(*model.Model) string { return "ctrlC" }

func (c ctrlC) Check(*plan.Timeline) error {
	c.press()
	return nil
}

func TestCtrlCBeforeAPlanIsCheckedGivesNoVerdict(t *testing.T) {
	const text = "nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}}\nvms: {web: {node: a, cpu: 1, mem: 1GiB}}\n"
	cluster, roll := filepath.Join(t.TempDir(), "cluster.yaml"), filepath.Join(t.TempDir(), "roll.json")
	require.NoError(t, os.WriteFile(cluster, []byte(text), 0o600))
	require.Zero(t, cli.Run(t.Context(), []string{"roll", cluster, "-o", roll}, nil, io.Discard, io.Discard))
	require.NoError(t, os.WriteFile(cluster, []byte(text+"rules: [{ctrlC: 1}]"), 0o600))
	for _, run := range []struct {
		args []string
		code int
	}{
		{[]string{"check", cluster, roll}, 4},
		{[]string{"report", roll, "--instance", cluster, "-o", "-"}, 4},
		{[]string{"apply", cluster, roll, "--", "false"}, 5},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		impatient := plugin.Plugin{Codecs: []json.Codec{json.Constraint("ctrlC", func(f *json.Fields, c *ctrlC) {
			f.Amount("times", new(int64))
			c.press = cancel
		})}}
		var out strings.Builder
		assert.Equal(t, run.code, cli.Run(ctx, run.args, nil, &out, &out, impatient), run.args[0])
		assert.Equal(t, "reseat: interrupted before the plan was checked\n", out.String())
		cancel()
	}
}
