// Package files writes the files that users name.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// Write stores at path what write produces, gzipped if the name ends in ".gz".
//
// A regular file is replaced atomically and durably, and keeps its permissions
// and, where the process may, its owner and group. If anything fails, it stays
// as it was. A symbolic link is followed, not replaced. What cannot be
// replaced, such as a pipe or /dev/stdout, is written to in place.
func Write(path string, write func(io.Writer) error) error {
	if strings.HasSuffix(path, ".gz") {
		write = gzipped(write)
	}
	target, inPlace, err := destination(path)
	switch {
	case err != nil:
	case inPlace:
		err = appendTo(path, write)
	default:
		removeLeftovers(target)
		if err = replace(target, write); err == nil {
			syncDir(filepath.Dir(target))
		}
	}
	return failure(path, err)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// CheckWritable reports what would keep Write from creating path, so that a
// command can fail before long work instead of after it.
func CheckWritable(path string) error {
	target, inPlace, err := destination(path)
	if err == nil && !inPlace {
		err = probe(target)
	}
	return failure(path, err)
}

// probe goes as far as the temporary file, so that a kill leaves nothing that
// Write would not remove.
func probe(path string) error {
	created := errors.New("the temporary file was created")
	if err := replace(path, func(io.Writer) error { return created }); !errors.Is(err, created) {
		return err
	}
	return nil
}

// syncDir makes a new name in a folder survive a power cut. Not every system can
// sync a folder, and the name is in use by now, so a failure is no error.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

// failure names the path that the user gave, and not a temporary file.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// destination follows symbolic links, dangling ones included, to the name to replace.
func destination(path string) (target string, inPlace bool, err error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		// An open descriptor may stand for a regular file that the shell goes on using.
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return "", true, nil
		}
		path = filepath.Join(dir, name)
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, false, nil
		case err != nil:
			return "", false, err
		case info.IsDir():
			return "", false, errors.New("it is a directory")
		case info.Mode()&fs.ModeSymlink == 0:
			return path, !info.Mode().IsRegular(), nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", false, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", false, errors.New("too many levels of symbolic links")
}

func appendTo(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

func gzipped(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		zipper := gzip.NewWriter(w)
		if err := write(zipper); err != nil {
			return err
		}
		return zipper.Close()
	}
}
