//go:build unix

package relay_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/internal/relay"
)

func shell(r *relay.Relay, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Stdout, cmd.Stderr = r.Stdout, r.Stderr
	return cmd
}

func TestLinesForOnePlaceKeepTheirOrder(t *testing.T) {
	var both strings.Builder
	r, err := relay.Start(&both, &both, func() {})
	require.NoError(t, err)
	fmt.Fprintln(r.Stdout, 1)
	require.NoError(t, shell(r, "echo 2 >&2; echo 3; echo 4 >/dev/stderr").Run())
	fmt.Fprintln(r.Stdout, 5)
	r.Close()
	assert.Equal(t, "1\n2\n3\n4\n5\n", both.String())
}

func TestClosedPipeIsReportedAndFailsNoWrite(t *testing.T) {
	reader, stdout, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	var stderr strings.Builder
	var gone atomic.Bool
	r, err := relay.Start(stdout, &stderr, func() { gone.Store(true) })
	require.NoError(t, err)
	require.NoError(t, shell(r, "head -c 1000000 /dev/zero; echo over >&2").Run())
	r.Close()
	assert.True(t, gone.Load())
	assert.Equal(t, "over\n", stderr.String())
}

func TestStalledOutputHoldsNoWriterUpAndIsToldWhatItMissed(t *testing.T) {
	const size = 70 << 20
	reader, stdout := io.Pipe()
	r, err := relay.Start(stdout, io.Discard, func() {})
	require.NoError(t, err)
	_, err = r.Stdout.Write(make([]byte, size))
	require.NoError(t, err)
	go func() {
		r.Close()
		assert.NoError(t, stdout.Close())
	}()

	var text strings.Builder
	_, err = io.Copy(&text, reader)
	require.NoError(t, err)
	_, note, _ := strings.Cut(text.String(), "\n")
	var missed int
	_, err = fmt.Sscanf(note, "[%d bytes are left out", &missed)
	require.NoError(t, err)
	assert.Equal(t, size, missed+strings.Count(text.String(), "\x00"))
}

func TestChildThatOutlivesTheRelayGoesOnPrinting(t *testing.T) {
	r, err := relay.Start(io.Discard, io.Discard, func() {})
	require.NoError(t, err)
	child := shell(r, "cat; head -c 1000000 /dev/zero")
	input, err := child.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	r.Close()
	require.NoError(t, input.Close())
	assert.NoError(t, child.Wait())
}
