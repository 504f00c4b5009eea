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

var update = flag.Bool("update", false, "put what the commands of the README and the walk-through print in those pages")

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

// reader follows a page at a shell. What it writes stays out of the clone.
type reader struct {
	clone, bin, scratch string
	hasModule           bool // whether the page's program has been saved in scratch
}

func newReader(t *testing.T) *reader {
	t.Helper()
	clone, err := os.Getwd()
	require.NoError(t, err)
	return &reader{clone: clone, bin: t.TempDir(), scratch: t.TempDir()}
}

// run returns what a script prints, and its exit code.
func (r *reader) run(t *testing.T, script string) (string, int) {
	t.Helper()
	// The go command's chatter depends on what it has cached, and only the clone can build itself.
	const prelude = `go() (if [ ! -e main.go ]; then cd "$CLONE"; fi; command go "$@" 2>>"$GO_LOG")` + "\n"
	goLog := filepath.Join(t.TempDir(), "go.log")
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", prelude+strings.ReplaceAll(script, "../reseat", `"$CLONE"`))
	cmd.Dir = r.scratch
	cmd.Env = append(os.Environ(), "CLONE="+r.clone, "GO_LOG="+goLog, "GOBIN="+r.bin, "GOWORK=off",
		"PATH="+r.bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	if r.hasModule { // installing has fetched all that it needs
		cmd.Env = append(cmd.Env, "GOPROXY=off", "GOSUMDB=off")
	}
	output, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%s: %v", script, err)
	chatter, _ := os.ReadFile(goLog) // missing unless the script ran go
	t.Logf("$ %s\n%s%s", script, output, chatter)
	return string(output), cmd.ProcessState.ExitCode()
}

// follow saves a page's program and runs its commands, in order. Those of an sh
// block must succeed, and that of a console block must print the rest.
func (r *reader) follow(t *testing.T, page string) {
	t.Helper()
	followed := codeBlock.ReplaceAllStringFunc(read(t, page), func(block string) string {
		parts := codeBlock.FindStringSubmatch(block)
		switch language, text := parts[1], parts[2]; language {
		case "go":
			require.NoError(t, os.WriteFile(filepath.Join(r.scratch, "main.go"), []byte(text), 0o600))
			r.hasModule = true
		case "sh":
			_, code := r.run(t, strings.TrimPrefix(text, "go test ./...\n")) // which is running
			require.Zero(t, code, text)
		case "console":
			line, _, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
			output, _ := r.run(t, line)
			return "```console\n$ " + line + "\n" + output + "```"
		default:
			t.Errorf("this block is not tested:\n%s", text)
		}
		return block
	})
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(followed), 0o600))
	}
	assert.Equal(t, read(t, page), followed, "if that is as good, run go test . -update")
}

func TestREADME(t *testing.T) {
	r := newReader(t)
	require.NoError(t, os.CopyFS(filepath.Join(r.scratch, "examples"), os.DirFS("examples")))
	r.follow(t, "README.md")
	assert.True(t, r.hasModule)
}

func TestWalkThroughNeedsOnlyTheCommand(t *testing.T) {
	r := newReader(t)
	_, code := r.run(t, "go install ./cmd/reseat")
	require.Zero(t, code)
	r.follow(t, "docs/operators/walk-through.md")
	assert.Contains(t, read(t, filepath.Join(r.scratch, "drain.html")), "pve01 is being drained")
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
		assert.Contains(t, readme, "]("+page+")")
	}
}

func TestLinksResolve(t *testing.T) {
	prose := func(path string) string { return codeBlock.ReplaceAllString(read(t, path), "") }
	for _, page := range append(pagesUnder(t, "docs"), "README.md", "CHANGELOG.md", "CONTRIBUTING.md") {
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
