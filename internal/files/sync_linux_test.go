package files_test

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/internal/files"
)

// A sync leaves no trace that a test could see, but the opening of the folder for it does.
func TestFolderIsOpenedForASyncAfterTheRename(t *testing.T) {
	dir := t.TempDir()
	watcher, err := syscall.InotifyInit1(syscall.IN_CLOEXEC)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, syscall.Close(watcher)) })
	_, err = syscall.InotifyAddWatch(watcher, dir, syscall.IN_OPEN|syscall.IN_MOVED_TO)
	require.NoError(t, err)

	require.NoError(t, files.Write(filepath.Join(dir, "plan"), text("new")))

	raw := make([]byte, 4096)
	size, err := syscall.Read(watcher, raw)
	require.NoError(t, err)
	var masks []uint32
	for events := bytes.NewBuffer(raw[:size]); events.Len() > 0; {
		var event struct{ Watch, Mask, Cookie, NameSize uint32 }
		require.NoError(t, binary.Read(events, binary.NativeEndian, &event))
		events.Next(int(event.NameSize))
		masks = append(masks, event.Mask)
	}
	assert.Equal(t, []uint32{syscall.IN_MOVED_TO, syscall.IN_OPEN | syscall.IN_ISDIR}, masks[len(masks)-2:])
}
