//go:build !windows

package cli

import "syscall"

// awayFromTerminal keeps Ctrl-C from killing an action half-way. With a session
// of its own, a command that would prompt at the terminal fails and does not hang.
func awayFromTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
