//go:build unix

package files_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/internal/files"
)

type access struct {
	uid, gid uint32
	mode     fs.FileMode
}

func accessOf(t *testing.T, path string) access {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	stat := info.Sys().(*syscall.Stat_t)
	return access{stat.Uid, stat.Gid, info.Mode()}
}

// usersFile moves to a new folder, and creates there a file of another user's.
func usersFile(t *testing.T, name string) access {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(name, nil, 0o600))
	require.NoError(t, os.Chmod(name, 0o660))
	require.NoError(t, os.Chown(name, 1234, 5678))
	return accessOf(t, name)
}

func TestOwnerAndGroupAreKept(t *testing.T) {
	want := usersFile(t, "state")
	require.NoError(t, files.Write("state", text("new")))
	assert.Equal(t, want, accessOf(t, "state"))
}

func TestLockBelongsToThoseWhoUseItsFile(t *testing.T) {
	want := usersFile(t, "state")
	require.NoError(t, os.WriteFile("old.lock", nil, 0o600))
	for _, path := range []string{"new.lock", "old.lock"} {
		_, err := files.NewLock(path, "state")
		require.NoError(t, err)
		assert.Equal(t, want, accessOf(t, path), path)
	}
}

func TestLockGivesNoOtherFileAway(t *testing.T) {
	usersFile(t, "state")
	require.NoError(t, os.WriteFile("private", nil, 0o600))
	want := accessOf(t, "private")
	require.NoError(t, os.Symlink("private", "soft.lock"))
	require.NoError(t, os.Link("private", "hard.lock"))

	_, err := files.NewLock("soft.lock", "state")
	require.Error(t, err)
	_, err = files.NewLock("hard.lock", "state")
	require.NoError(t, err)
	assert.Equal(t, want, accessOf(t, "private"))
}

func TestWhatRootAddsToAUsersFolderIsTheUsers(t *testing.T) {
	want := usersFile(t, "unrelated")
	require.NoError(t, os.Chown(".", int(want.uid), int(want.gid)))
	log, err := files.OpenLog("log")
	require.NoError(t, err)
	require.NoError(t, log.Close())
	_, err = files.NewLock("lock", "missing")
	require.NoError(t, err)
	assert.Equal(t, want.uid, accessOf(t, "log").uid)
	assert.Equal(t, want.uid, accessOf(t, "lock").uid)
}
