package reseat_test

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "put what the README's commands print in the README")

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	link      = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// reader follows the README. What it writes stays out of the clone.
type reader struct {
	clone, bin, scratch string
	hasModule           bool // whether the README's program has been saved in scratch
}

// run runs one line, and returns its output and its exit code.
func (r *reader) run(t *testing.T, line string) (string, int) {
	t.Helper()
	words := strings.Fields(line)
	for i := range words {
		words[i] = strings.Replace(words[i], "../reseat", r.clone, 1)
	}
	dir, env := r.scratch, append(os.Environ(), "GOBIN="+r.bin, "GOWORK=off")
	switch {
	case words[0] != "go":
		words[0] = filepath.Join(r.bin, words[0])
	case r.hasModule: // installing has fetched all that it needs
		env = append(env, "GOPROXY=off", "GOSUMDB=off")
	default:
		dir = r.clone
	}
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, env
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, "%s: %v", line, err)
	t.Logf("$ %s\n%s", line, &stderr)
	return string(output), cmd.ProcessState.ExitCode()
}

// TestREADME saves the README's program and runs its commands, in order. Those
// of an sh block must succeed, and that of a console block must print the rest.
func TestREADME(t *testing.T) {
	clone, err := os.Getwd()
	require.NoError(t, err)
	r := reader{clone: clone, bin: t.TempDir(), scratch: t.TempDir()}
	require.NoError(t, os.CopyFS(filepath.Join(r.scratch, "examples"), os.DirFS("examples")))

	readme := read(t, "README.md")
	for _, block := range codeBlock.FindAllStringSubmatch(readme, -1) {
		switch language, text := block[1], block[2]; language {
		case "go":
			require.NoError(t, os.WriteFile(filepath.Join(r.scratch, "main.go"), []byte(text), 0o600))
			r.hasModule = true
		case "sh":
			for line := range strings.Lines(strings.TrimPrefix(text, "go test ./...\n")) { // which is running
				_, code := r.run(t, line)
				require.Zero(t, code, line)
			}
		case "console":
			line, want, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
			if got, _ := r.run(t, line); *update && got != "" {
				readme = strings.Replace(readme, text, "$ "+line+"\n"+got, 1)
				require.NoError(t, os.WriteFile("README.md", []byte(readme), 0o600))
			} else {
				assert.Equal(t, want, got, "%s; if that is as good, run go test . -update", line)
			}
		default:
			t.Errorf("this block is not tested:\n%s", text)
		}
	}
	assert.True(t, r.hasModule)
}

// pagesUnder returns the Markdown files in a folder, at any depth.
func pagesUnder(t *testing.T, folder string) []string {
	t.Helper()
	var pages []string
	err := fs.WalkDir(os.DirFS("."), folder, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	})
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	return pages
}

func TestREADMEListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range pagesUnder(t, "docs") {
		assert.Contains(t, readme, "]("+page+") |")
	}
}

func TestLinksResolve(t *testing.T) {
	prose := func(path string) string { return codeBlock.ReplaceAllString(read(t, path), "") }
	for _, page := range append(pagesUnder(t, "docs"), "README.md", "CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || anchor == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(prose(target), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", page, target)
		}
	}
}
