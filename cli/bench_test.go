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
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/cli"
)

const benchedFile = "../examples/cluster.json"

func TestBenchReadsAListSavedOnWindows(t *testing.T) {
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		list, err := saved.NewEncoder().String(benchedFile + "\r\n\r\n" + benchedFile)
		require.NoError(t, err)
		var stdout, stderr strings.Builder
		code := cli.Run(t.Context(), []string{"bench", "-l", "-", "-o", t.TempDir()}, strings.NewReader(list), &stdout, &stderr)
		require.Zero(t, code, stderr.String())
		assert.Equal(t, 2, strings.Count(stdout.String(), benchedFile+": "))
	}
}

// cancelOnWrite stands for a user who presses Ctrl-C at the first line of output.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return io.Discard.Write(p)
}

func TestAnInterruptedBenchKeepsItsFinishedRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir, list := t.TempDir(), strings.NewReader(strings.Repeat(benchedFile+"\n", 3))
	var stderr strings.Builder
	assert.Equal(t, 1, cli.Run(ctx, []string{"bench", "-l", "-", "-o", dir}, list, cancelOnWrite(cancel), &stderr))
	assert.Equal(t, "reseat: interrupted after 1 of 3 instances\n", stderr.String())
	table, err := os.ReadFile(filepath.Join(dir, "scheduler.csv"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(table), benchedFile))
	assert.NoFileExists(t, filepath.Join(dir, "cluster-2.plan.json.gz"))
}
