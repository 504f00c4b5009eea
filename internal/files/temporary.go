package files

import (
	"os"
	"path/filepath"
	"strings"
)

// A temporary file lies beside the one that it is to replace. Its name is a dot,
// that file's name, and a random 63-bit number. The few numbers that are as short
// as a timestamp are never taken for one: a user may have made such a name.
const minDigits, maxDigits = 15, 19

func temporaryPrefix(path string) string { return "." + filepath.Base(path) }

// removeLeftovers removes the temporary files of path that killed processes left.
func removeLeftovers(path string) {
	dir, prefix := filepath.Dir(path), temporaryPrefix(path)
	entries, _ := os.ReadDir(dir) // a folder may be writable and not readable
	for _, entry := range entries {
		number, ok := strings.CutPrefix(entry.Name(), prefix)
		random := len(number) >= minDigits && len(number) <= maxDigits && strings.Trim(number, "0123456789") == ""
		if ok && random && entry.Type().IsRegular() {
			removeAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
}
