package cluster_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/reseat-go/reseat/cluster"
)

func schemaFault(t *testing.T, text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	require.NoError(t, err)
	var document any
	require.NoError(t, yaml.Unmarshal([]byte(text), &document))
	return schema.Validate(document)
}

// TestExamplesFitTheSchema also reads each that has no source, with its rules.
func TestExamplesFitTheSchema(t *testing.T) {
	examples := map[string]string{"every key": everyKey}
	wholeFile := regexp.MustCompile("(?s)```yaml\n((?:reseat|source):.*?)```")
	for _, pattern := range []string{"../examples/*.yaml", "../docs/*/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			if filepath.Ext(path) == ".yaml" {
				examples[path] = string(text)
			}
			for _, block := range wholeFile.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1) {
				examples[path+"\n"+block[1]] = block[1]
			}
		}
	}
	for name, text := range examples {
		require.NoError(t, schemaFault(t, text), name)
		if !strings.Contains(text, "source:") {
			_, err := cluster.Status(t.Context(), clusterOf(t, text), cluster.Options{})
			assert.NoError(t, err, name)
		}
	}
}

func TestSchemaRefusesCommonSlips(t *testing.T) {
	require.NoError(t, schemaFault(t, small))
	for _, slip := range [][]string{
		{"vms:", "vm:"}, {"mem: 4GiB", "mem: 4096"}, {"cpu: 2", "cpu: 2, pined: true"}, {"32GiB}", "32GiB, state: cordon}"},
		{"spread", "ban"}, {"web-*", "web-*, zone: rack"}, {"web-*", "[]"},
	} {
		assert.Error(t, schemaFault(t, edited(t, small, slip...)), slip[1])
	}
}
