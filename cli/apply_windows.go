package cli

import "syscall"

// awayFromTerminal keeps Ctrl-C from killing an action half-way.
func awayFromTerminal() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
