package report_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/report"
)

func TestStyleOfATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("no pseudo-terminal here:", err)
	}
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	assert.Equal(t, report.Style{Width: 80, Color: true}, report.StyleOf(terminal))
	t.Setenv("NO_COLOR", "1")
	assert.Equal(t, report.Style{Width: 80}, report.StyleOf(terminal))
	t.Setenv("TERM", "dumb")
	assert.Zero(t, report.StyleOf(terminal))
	require.NoError(t, terminal.Close())
}
