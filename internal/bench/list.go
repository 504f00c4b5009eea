package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadList reads paths, one a line. They are checked now, rather than hours into a run.
func ReadList(r io.Reader) (paths []string, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		path := strings.TrimSpace(lines.Text())
		if path == "" || strings.HasPrefix(path, "#") {
			continue
		}
		path, err := InstancePath(path)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		paths = append(paths, path)
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, errors.New("a line is too long to be a path; for one instance, use -i")
	} else if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("it names no instance")
	}
	return paths, nil
}

// InstancePath checks that path names a file, and returns it as Run takes it.
func InstancePath(path string) (string, error) {
	info, err := os.Stat(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("%.200q: %w", path, cause.Err)
	}
	if err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a regular file", path)
	}
	return plainPath(path), err
}

// plainPath keeps a command from taking a path for an option, and a spreadsheet for a formula.
func plainPath(path string) string {
	if strings.IndexAny(path, "-+=@\t\r") == 0 {
		return "./" + path
	}
	return path
}
