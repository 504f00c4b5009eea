package files

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// replace does without renameio, since Windows does not promise an atomic rename.
func replace(path string, write func(io.Writer) error) error {
	name := temporaryPrefix(path) + strconv.FormatInt(rand.Int64(), 10)
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// removeAbandoned removes a temporary file, which Windows refuses while its writer has it open.
func removeAbandoned(path string) { _ = os.Remove(path) }
