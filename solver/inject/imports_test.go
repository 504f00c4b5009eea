package inject_test

import (
	"go/build"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuiltInsImportOnlyWhatAPluginCan(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.Contains(t, pkg.Imports, "github.com/reseat-go/reseat/solver/problem")
	for _, path := range pkg.Imports {
		assert.NotContains(t, strings.Split(path, "/"), "internal", path)
		assert.NotEqual(t, "unsafe", path)
	}
}
