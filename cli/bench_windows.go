package cli

import "os"

// killWithChildren ends the process alone, since Windows cannot kill a process group.
func killWithChildren(p *os.Process) error { return p.Kill() }
