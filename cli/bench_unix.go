//go:build !windows

package cli

import (
	"os"
	"syscall"
)

// killWithChildren ends a process that was started awayFromTerminal, and its
// group: what a wrapper script left running would slow every later solve.
func killWithChildren(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }
