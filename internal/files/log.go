package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenLog opens a file that one run after another appends to. If root creates
// it in a user's folder it belongs to that user, whose next run needs it.
func OpenLog(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	f, err := os.OpenFile(path, flags|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flags, 0o666)
	} else if err != nil {
		return nil, err
	}
	giveAway(f, filepath.Dir(path))
	syncDir(filepath.Dir(path))
	return f, nil
}
