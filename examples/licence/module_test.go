package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestInAnotherModule builds the example outside the checkout, where it can import
// nothing internal, and has that program replay a solve.
func TestInAnotherModule(t *testing.T) {
	const reseat = "github.com/reseat-go/reseat"
	checkout, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	dir := t.TempDir()
	for _, path := range []string{"main.go", "licence.go", "cluster.json", "../../go.mod", "../../go.sum"} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		if filepath.Base(path) == "go.mod" { // its requirements spare the build any download
			text = []byte(strings.Replace(string(text), reseat, "example.com/licensed", 1) +
				"\nrequire " + reseat + " v0.0.0\nreplace " + reseat + " => " + strconv.Quote(checkout) + "\n")
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), text, 0o600))
	}
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	program := filepath.Join(dir, "licensed.exe")
	run("go", "build", "-o", program, ".")

	solved := run(program, "solve", "cluster.json", "--optimize", "--record", "record.json")
	assert.Contains(t, solved, "migrate db4 from n3 to n2")
	assert.Equal(t, solved, run(program, "replay", "record.json"))
}
