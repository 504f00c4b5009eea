//go:build unix

package files_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/internal/files"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, files.Write("plan", text("old")))
	require.NoError(t, files.CheckWritable("plan"))
	broken := errors.New("no more")
	err := files.Write("plan", func(w io.Writer) error { return errors.Join(text("half")(w), broken) })
	require.ErrorIs(t, err, broken)
	assert.Equal(t, "old", content(t, "plan"))
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestPermissionsAreKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, files.Write(path, text("new")))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("links", 0o700))
	require.NoError(t, os.Symlink("../target", "links/plan"))
	for _, s := range []string{"while it dangles", "once it exists"} {
		require.NoError(t, files.Write("links/plan", text(s)))
		assert.Equal(t, s, content(t, "target"))
	}
	require.NoError(t, os.Symlink("loop", "loop"))
	require.EqualError(t, files.Write("loop", text("")), "cannot write loop: too many levels of symbolic links")
}

func TestPipeIsWrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	written := make(chan error)
	go func() { written <- files.Write(path, text("through")) }()
	pipe, err := os.Open(path)
	require.NoError(t, err)
	data, err := io.ReadAll(pipe)
	require.NoError(t, errors.Join(err, <-written, pipe.Close()))
	assert.Equal(t, "through", string(data))
}

func TestOpenDescriptorIsAppendedTo(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	require.NoError(t, text("before, ")(log))
	require.NoError(t, files.Write(fmt.Sprint("/dev/fd/", log.Fd()), text("after")))
	require.NoError(t, log.Close())
	assert.Equal(t, "before, after", content(t, log.Name()))
}

func TestGzipByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json.gz")
	require.NoError(t, files.Write(path, text("small")))
	f, err := os.Open(path)
	require.NoError(t, err)
	r, err := gzip.NewReader(f)
	require.NoError(t, err)
	data, err := io.ReadAll(r)
	require.NoError(t, errors.Join(err, f.Close()))
	assert.Equal(t, "small", string(data))
}

func TestErrorsNameTheGivenPath(t *testing.T) {
	t.Chdir(t.TempDir())
	require.EqualError(t, files.CheckWritable("missing/plan"), "cannot write missing/plan: no such file or directory")
	require.EqualError(t, files.CheckWritable("."), "cannot write .: it is a directory")
}
