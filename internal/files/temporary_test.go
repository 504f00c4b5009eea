//go:build unix

package files_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/reseat-go/reseat/internal/files"
)

// stalledWrite names the variable that has the test binary stall half-way through writing a file.
const stalledWrite = "STALLED_WRITE"

func TestMain(m *testing.M) {
	path := os.Getenv(stalledWrite)
	if path == "" {
		os.Exit(m.Run())
	}
	_ = files.Write(path, func(w io.Writer) error { // it is killed before it returns
		fmt.Println("writing")
		_, err := io.Copy(w, os.Stdin)
		return err
	})
}

func TestWriteRemovesWhatAKilledWriterLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "plan")
	hidden := func() []string {
		names, err := filepath.Glob(filepath.Join(dir, ".*"))
		require.NoError(t, err)
		return names
	}
	for _, name := range []string{".plan1", ".plan20270131223000", ".plan.lock", ".other1234567890123456789"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	unrelated := hidden()

	writer := exec.CommandContext(t.Context(), os.Args[0])
	writer.Env = append(os.Environ(), stalledWrite+"="+path)
	_, err := writer.StdinPipe()
	require.NoError(t, err)
	out, err := writer.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, writer.Start())
	require.True(t, bufio.NewScanner(out).Scan())

	require.NoError(t, files.Write(path, text("first")))
	assert.Len(t, hidden(), len(unrelated)+1, "a live writer keeps its temporary file")

	require.NoError(t, writer.Process.Kill())
	require.Error(t, writer.Wait())
	require.NoError(t, files.Write(path, text("second")))
	assert.Equal(t, unrelated, hidden())
}

func TestConcurrentWritersAllSucceed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan")
	var writers errgroup.Group
	writers.SetLimit(8)
	for range 200 {
		writers.Go(func() error { return files.Write(path, text("whole")) })
	}
	require.NoError(t, writers.Wait())
	assert.Equal(t, "whole", content(t, path))
}
