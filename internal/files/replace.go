//go:build !windows

package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

func replace(path string, write func(io.Writer) error) error {
	f, lock, err := createTemporary(path)
	if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // nothing was written through it
	copyOwner(f.File, path)
	if err = write(f); err == nil {
		err = f.CloseAtomicallyReplace()
	}
	return errors.Join(err, f.Cleanup())
}

// createTemporary returns the file that is to replace path, and a lock that
// tells other processes that it is no leftover.
func createTemporary(path string) (*renameio.PendingFile, *flock.Flock, error) {
	for {
		f, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
			renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
		if err != nil {
			return nil, nil, err
		}
		lock := flock.New(f.Name(), flock.SetFlag(os.O_RDONLY))
		_ = lock.RLock() // where nothing can be locked, nothing is taken for a leftover
		if _, err := os.Lstat(f.Name()); !errors.Is(err, fs.ErrNotExist) {
			return f, lock, nil
		}
		// Another process removed it before it was locked.
		if err := errors.Join(f.Close(), lock.Close()); err != nil {
			return nil, nil, err
		}
	}
}

// removeAbandoned removes a temporary file, unless its writer is alive.
func removeAbandoned(path string) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if locked, _ := lock.TryLock(); locked {
		_, _ = os.Remove(path), lock.Close() // a leftover must not keep a file from being written
	}
}
