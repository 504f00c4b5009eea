package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/stack"
)

// A writer waits for another long enough for a few one-shot commands to pass.
const (
	lockPatience = 2 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// store is a state file, locked against other writers. It is only ever replaced
// whole, so readers need no lock and a kill leaves the old state or the new.
type store struct {
	path  string
	lock  *flock.Flock
	saved uint64 // the revision of the cloud that the file holds
}

// load reads a state file. One that does not exist yet is an empty cloud.
func load(path string) (*stack.Cloud, error) {
	cloud, err := readFile(path, stack.Load)
	if errors.Is(err, fs.ErrNotExist) {
		return stack.New(), nil
	}
	return cloud, err
}

// openStore takes the lock, and then loads the cloud.
func openStore(ctx context.Context, path string) (*store, *stack.Cloud, error) {
	target, err := realPath(path)
	if err != nil {
		return nil, nil, err
	}
	lock, err := files.NewLock(target+".lock", target)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, fmt.Errorf("%s is locked by another %s that may change it", path, program)
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	cloud, err := load(path)
	if err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	return &store{path, lock, cloud.Revision()}, cloud, nil
}

// realPath follows links, so that every name of a state file leads to one lock.
// It refuses what could not be saved and loaded again.
func realPath(path string) (string, error) {
	if strings.HasSuffix(path, ".gz") {
		return "", fmt.Errorf("the state file cannot be gzipped: %s", path)
	}
	if _, err := os.Lstat(path); err != nil {
		return path, files.CheckWritable(path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s cannot be the state file: it is neither a regular file nor a link to one", path)
	}
	target, err := filepath.EvalSymlinks(path)
	return target, cmp.Or(err, files.CheckWritable(path))
}

// save writes the cloud, and returns what puts the previous state back. That is
// nil if nothing had changed.
func (s *store) save(cloud *stack.Cloud) (undo func() error, err error) {
	if cloud.Revision() == s.saved {
		return nil, nil
	}
	s.saved = cloud.Revision()
	previous, err := os.ReadFile(s.path)
	switch {
	case err == nil:
		undo = func() error { return files.WriteBytes(s.path, previous) }
	case errors.Is(err, fs.ErrNotExist):
		undo = func() error { return os.Remove(s.path) }
	default:
		return nil, fmt.Errorf("cannot write %s: %w", s.path, err)
	}
	if err := files.Write(s.path, cloud.Save); err != nil {
		return nil, err
	}
	return undo, nil
}
