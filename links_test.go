package reseat_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// linkedModules returns the other modules that a program links by importing a package.
func linkedModules(t *testing.T, pkg string) []string {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", pkg).Output()
	require.NoError(t, err)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
}

func TestOnlyTheCommandLinksThePlatforms(t *testing.T) {
	assert.Equal(t, []string{"github.com/go-air/gini"}, linkedModules(t, "./solver"))

	platforms := []string{"github.com/digitalocean/go-libvirt", "github.com/luthermonson/go-proxmox"}
	assert.Subset(t, linkedModules(t, "./cmd/reseat"), platforms)
	for _, pkg := range []string{"./cluster", "./plugin", "./cli"} {
		for _, module := range linkedModules(t, pkg) {
			assert.NotContains(t, platforms, module, pkg)
		}
	}
}
