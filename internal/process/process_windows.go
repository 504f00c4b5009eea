package process

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach keeps Ctrl-C from reaching a command.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends the process alone, since Windows cannot kill a process group.
func Kill(p *os.Process) error { return p.Kill() }
