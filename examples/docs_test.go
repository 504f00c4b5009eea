package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGuideQuotesTheExamples(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	paths, err := filepath.Glob(filepath.Join("*", "*.go"))
	require.NoError(t, err)
	var code strings.Builder
	for _, path := range paths {
		code.WriteString(read(path))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(filepath.Join("..", "docs", "plugins", "extending.md")), -1)
	require.NotEmpty(t, blocks)
	var stale []string
	for _, block := range blocks {
		for declaration := range strings.SplitSeq(block[1], "\n\n") {
			if !strings.Contains(code.String(), declaration) {
				stale = append(stale, declaration)
			}
		}
	}
	assert.Empty(t, stale)
}
