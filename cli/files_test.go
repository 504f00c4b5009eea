package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
)

func TestInterruptEndsAWaitForInput(t *testing.T) {
	silent, writer := io.Pipe()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var stderr strings.Builder
	assert.Equal(t, 1, cli.Run(ctx, []string{"solve", "-"}, silent, io.Discard, &stderr))
	assert.Equal(t, "reseat: standard input: interrupted while reading\n", stderr.String())
	require.NoError(t, writer.Close())
}
