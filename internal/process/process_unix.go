//go:build !windows

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach keeps Ctrl-C and a hang-up from reaching a command. With a session of
// its own, a command that would prompt at the terminal fails and does not hang.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Kill ends a detached process and its group at once.
func Kill(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }
