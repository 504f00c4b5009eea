package shell_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/stack/shell"
)

const samples = "../../examples/aggiestack"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"aggiestack": func() {
			os.Exit(shell.Main(context.Background(), os.Args[1:], shell.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
		},
		"reseat": func() { cli.Main() },
	})
}

// TestScripts runs each script of testdata, which finds the sample files in its folder.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("NEWLINE", "\n")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			setup := "config --hardware hardware.txt\nconfig --images images.txt\nconfig --flavors flavors.txt\n"
			if err := os.WriteFile(filepath.Join(env.WorkDir, "setup.txt"), []byte(setup), 0o666); err != nil {
				return err
			}
			return os.CopyFS(env.WorkDir, os.DirFS(samples))
		},
	})
}
