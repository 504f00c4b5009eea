//go:build !windows

package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Detach keeps Ctrl-C and a hang-up from reaching a command. With a session of
// its own, a command that would prompt at the terminal fails and does not hang.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Kill ends a detached process and its group at once.
func Kill(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// Terminate asks a detached process and its group to end, and kills what is left
// of them after patience. Another goroutine must be waiting for the process.
func Terminate(p *os.Process, patience time.Duration) error {
	const poll = 10 * time.Millisecond
	err := syscall.Kill(-p.Pid, syscall.SIGTERM)
	for deadline := time.Now().Add(patience); err == nil; err = syscall.Kill(-p.Pid, 0) {
		if time.Now().After(deadline) {
			err = Kill(p)
			break
		}
		time.Sleep(poll)
	}
	if errors.Is(err, syscall.ESRCH) {
		return nil
	}
	return err
}
