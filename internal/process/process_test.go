//go:build unix

package process_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/internal/process"
)

func TestTerminateLeavesNothingOfAGroup(t *testing.T) {
	for name, test := range map[string]struct {
		script, want string
		patience     time.Duration
	}{
		"one that tidies up":         {`trap 'echo tidy; exit' TERM; echo ready; while :; do sleep 0.05; done`, "tidy\n", time.Minute},
		"a child that will not stop": {`(trap '' TERM; echo ready; sleep 600; echo survived) & wait`, "", 50 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			pipe, stdout, err := os.Pipe()
			require.NoError(t, err)
			cmd := exec.Command("sh", "-c", test.script)
			cmd.Stdout = stdout
			process.Detach(cmd)
			require.NoError(t, cmd.Start())
			require.NoError(t, stdout.Close())
			go cmd.Wait() //nolint:errcheck // the pipe tells how it ended
			output := bufio.NewReader(pipe)
			_, err = output.ReadString('\n')
			require.NoError(t, err)

			require.NoError(t, process.Terminate(cmd.Process, test.patience))
			require.NoError(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
			rest, err := io.ReadAll(output) // which ends when the last member does
			require.NoError(t, err)
			assert.Equal(t, test.want, string(rest))
		})
	}
}
