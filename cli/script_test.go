package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/cluster/proxmox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"reseat": func() { cli.Main(service.Plugin(), proxmox.Plugin()) },
	})
}

// TestScripts runs testdata/script, each in a folder that has the bundled cluster.json and cluster.yaml.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for _, name := range []string{"cluster.json", "cluster.yaml"} {
				cluster, err := os.ReadFile(filepath.Join("..", "examples", name))
				if err != nil {
					return err
				}
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), cluster, 0o600); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

// exits runs a program and demands an exit code: exits CODE PROGRAM ARGUMENT...
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGUMENT...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
