package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Detach keeps Ctrl-C from reaching a command.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends the process alone, since Windows cannot kill a process group.
func Kill(p *os.Process) error { return p.Kill() }

// Terminate is Kill, since Windows has no signal that asks a process to end.
func Terminate(p *os.Process, _ time.Duration) error { return Kill(p) }
