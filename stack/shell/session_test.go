package shell_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/reseat-go/reseat/stack/shell"
)

const setup = "config --hardware hardware\nconfig --images images\nconfig --flavors flavors\n"

// enterFolder moves to a new folder that has the files for setup, with racks of 40 machines.
func enterFolder(t testing.TB, racks int) {
	t.Chdir(t.TempDir())
	var hardware strings.Builder
	fmt.Fprintln(&hardware, racks)
	for r := range racks {
		fmt.Fprintf(&hardware, "r%d 1000\n", r)
	}
	fmt.Fprintln(&hardware, 40*racks)
	for m := range 40 * racks {
		fmt.Fprintf(&hardware, "m%d r%d 10.0.0.1 12 12 12\n", m, m/40)
	}
	for name, text := range map[string]string{"hardware": hardware.String(), "images": "1\ni 1 /i", "flavors": "1\nf 1 1 1"} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func creates(prefix string, n int) string {
	var script strings.Builder
	for i := range n {
		fmt.Fprintf(&script, "server create --image i --flavor f %s%d\n", prefix, i)
	}
	return script.String()
}

func run(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = shell.Main(context.Background(), args, shell.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func mustRun(t testing.TB, stdin string, args ...string) string {
	status, stdout, stderr := run(stdin, args...)
	require.Zero(t, status, stderr)
	return stdout
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	enterFolder(t, 1)
	clean := setup + creates("vm", 2) + "admin show instances\n"
	want := mustRun(t, clean)
	for _, oldNew := range [][]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"\n", "\n\n \t\n"}, {" ", "\t"}, {" ", "\u00a0"}, {"--", "—"}, {"--", "–"}, {"--", "-"},
		{"config", "\uFEFFaggiestack config"}, {"instances\n", "instances"}, {"\n", " # note\n"},
		{"server create --image i", "AggieStack SERVER Create --IMAGE I"}, {"--flavor f", "--flavor=f"},
		{"vm0", "“vm0”"}, {"--flavor f", "--flavor='f'"},
		{"--", "– "}, {"--", "—\u00a0"}, {"--", "-- "}, {"--", "- "}, {"--flavor f", "– flavor='f'"},
	} {
		assert.Equal(t, want, mustRun(t, strings.NewReplacer(oldNew...).Replace(clean)), "%q", oldNew)
	}
}

// converse starts a session on the default state file, which answers a line at a time.
func converse(ctx context.Context, t *testing.T) (ask func(string) string, status <-chan int) {
	inReader, in := io.Pipe()
	out, outWriter := io.Pipe()
	t.Cleanup(func() { assert.NoError(t, in.Close()) })
	ended := make(chan int, 1)
	go func() {
		ended <- shell.Main(ctx, []string{"--state", "aggiestack.json"}, shell.Streams{In: inReader, Out: outWriter, Err: io.Discard})
	}()
	answers := bufio.NewScanner(out)
	return func(line string) string {
		fmt.Fprintln(in, line)
		require.True(t, answers.Scan())
		return answers.Text()
	}, ended
}

func TestSecondWriterIsRefusedButReadersAreNot(t *testing.T) {
	enterFolder(t, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ask, ended := converse(ctx, t)
	require.Equal(t, "loaded 1 flavor", ask("config --flavors flavors"))

	assert.Contains(t, mustRun(t, "", "show", "flavors"), "\nf ")
	status, _, stderr := run("", "config", "--images", "images")
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "aggiestack.json is locked by another aggiestack")

	interrupt()
	assert.Equal(t, 1, <-ended)
	mustRun(t, "", "config", "--images", "images")
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	enterFolder(t, 1)
	mustRun(t, setup, "--state", "aggiestack.json")
	var writers errgroup.Group
	for i := range 4 {
		writers.Go(func() error {
			if status, _, stderr := run("", "server", "create", "--image=i", "--flavor=f", fmt.Sprint("vm", i)); status != 0 {
				return fmt.Errorf("writer %d: %s", i, stderr)
			}
			return nil
		})
	}
	require.NoError(t, writers.Wait())
	assert.Equal(t, 4, strings.Count(mustRun(t, "", "server", "list"), "vm"))
}

func TestFailedSaveIsNotCalledASuccess(t *testing.T) {
	enterFolder(t, 1)
	in, lines := io.Pipe()
	go func() {
		fmt.Fprintln(lines, "# once this line is read, the state is open")
		assert.NoError(t, os.Mkdir("state", 0o777))
		fmt.Fprintln(lines, "config --images images")
	}()
	var out, errs strings.Builder
	assert.Equal(t, 1, shell.Main(t.Context(), []string{"--state", "state"}, shell.Streams{In: in, Out: &out, Err: &errs}))
	assert.Empty(t, out.String())
	assert.Contains(t, errs.String(), "cannot write state")
	log, err := os.ReadFile("aggiestack-log.txt")
	require.NoError(t, err)
	assert.Contains(t, string(log), "\tFAILURE\tconfig --images images\t")
}

func TestKillLosesNothingThatWasCalledASuccess(t *testing.T) {
	enterFolder(t, 25)
	mustRun(t, setup, "--state", "aggiestack.json")
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		process := exec.CommandContext(t.Context(), "aggiestack", "--state", "aggiestack.json")
		in, err := process.StdinPipe()
		require.NoError(t, err)
		out, err := process.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())

		// The kill lands around the saving of the second batch.
		answers := bufio.NewScanner(out)
		fmt.Fprint(in, creates(fmt.Sprintf("a%d-", round), 1))
		require.True(t, answers.Scan())
		fmt.Fprint(in, creates(fmt.Sprintf("b%d-", round), 200))
		time.Sleep(time.Duration(random.IntN(6000)) * time.Microsecond)
		require.NoError(t, process.Process.Kill())

		created := []string{answers.Text()}
		for answers.Scan() {
			created = append(created, answers.Text())
		}
		require.Error(t, process.Wait())
		listed := mustRun(t, "", "server", "list")
		for _, line := range created {
			if words := strings.Fields(line); len(words) > 2 {
				assert.Contains(t, listed, "\n"+words[1]+" ")
			}
		}
	}
}

func TestHelpExamplesRun(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(samples)))
	t.Chdir(folder)
	var script strings.Builder
	for line := range strings.Lines(mustRun(t, "help config\nhelp server\nhelp admin")) {
		if _, example, ok := strings.Cut(line, "Example:"); ok {
			script.WriteString(example)
		}
	}
	assert.Contains(t, mustRun(t, script.String()), "exported to east.json")
}

// BenchmarkScript runs ten creates for each machine from a file, with their output and their log.
func BenchmarkScript(b *testing.B) {
	for _, racks := range []int{5, 250} {
		for _, state := range []string{"memory", "file"} {
			b.Run(fmt.Sprintf("%d-machines-in-%s", 40*racks, state), func(b *testing.B) {
				enterFolder(b, racks)
				require.NoError(b, os.WriteFile("script", []byte(setup+creates("vm", 400*racks)), 0o666))
				for i := 0; b.Loop(); i++ {
					args := []string{"script"}
					if state == "file" {
						args = append(args, fmt.Sprintf("--state=%d.json", i))
					}
					mustRun(b, "", args...)
				}
			})
		}
	}
}
