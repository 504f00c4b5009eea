package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// NewLock returns the lock at path, not yet taken, that guards another file.
// The lock gets that file's owner, group and permissions, so that a run by one
// user does not lock another out.
func NewLock(path, guarded string) (*flock.Flock, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|noFollow, 0o666)
	if errors.Is(err, fs.ErrPermission) && exists(path) {
		return nil, fmt.Errorf("%w: it is another user's, and may be deleted while nothing runs", err)
	} else if err != nil {
		return nil, err
	}
	if isBare(f) {
		share(f, guarded)
	}
	return flock.New(path, flock.SetPermissions(0o666)), f.Close()
}

func share(lock *os.File, guarded string) {
	info, err := os.Stat(guarded)
	if err != nil {
		giveAway(lock, filepath.Dir(guarded))
		return
	}
	copyOwner(lock, guarded)
	_ = lock.Chmod(info.Mode().Perm() | 0o600) // only its owner may
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
