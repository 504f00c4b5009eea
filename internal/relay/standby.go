package relay

import (
	"io"
	"os"
	"os/exec"

	"github.com/reseat-go/reseat/internal/process"
)

// standbyScript waits for its input to close, as it does when the program ends.
// It then passes the pipe on for as long as the output takes it, and discards the rest.
const standbyScript = `read -r _; cat <&3 || exec cat <&3 >/dev/null`

// standby is a process that reads a pipe once the program no longer does. Without
// a reader, a child that outlives the program would die at its next print.
type standby struct {
	cmd   *exec.Cmd
	input io.Closer
}

// startStandby returns nil on a system with no sh, where a relay serves only while its program lives.
func startStandby(pipe *os.File, output io.Writer) *standby {
	cmd := exec.Command("sh", "-c", standbyScript)
	cmd.ExtraFiles = []*os.File{pipe}
	if file, ok := output.(*os.File); ok {
		cmd.Stdout = file
	}
	process.Detach(cmd)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil
	}
	if err := cmd.Start(); err != nil {
		return nil
	}
	return &standby{cmd, input}
}

// release has the process take over. It ends when the last writer closes the pipe.
func (s *standby) release() {
	if s != nil {
		_ = s.input.Close()
		go s.cmd.Wait() //nolint:errcheck // it is only reaped
	}
}
