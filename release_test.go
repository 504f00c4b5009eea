package reseat_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/stack/shell"
)

// amongOldFiles moves the test into a copy of files that version 0.1.0 wrote. Those
// of its load balancer need a server, and so are tested in balancer/provider.
func amongOldFiles(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/v0.1.0")))
	t.Chdir(folder)
}

func runReseat(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	code = cli.Run(t.Context(), args, strings.NewReader(""), &out, &errs)
	return code, out.String(), errs.String()
}

// assertRewrites checks that nothing of a file is lost by reading it, and returns what was read.
func assertRewrites[T any](t *testing.T, path string, decode func(io.Reader) (T, error), encode func(io.Writer, T) error) T {
	t.Helper()
	old := read(t, path)
	value, err := decode(strings.NewReader(old))
	require.NoError(t, err)
	var rewritten bytes.Buffer
	require.NoError(t, encode(&rewritten, value))
	assert.JSONEq(t, old, rewritten.String())
	return value
}

func TestOldInstanceOpensWhole(t *testing.T) {
	amongOldFiles(t)
	inst := assertRewrites(t, "instance.json", json.ReadInstance, json.WriteInstance)
	assert.Len(t, inst.Constraints, 32)
	assert.Equal(t, constraint.Balance{Resources: []string{"mem"}, Tolerance: 0.05}, inst.Objective)
}

func TestOldPlanOpensWholeAndKeepsItsCost(t *testing.T) {
	amongOldFiles(t)
	p := assertRewrites(t, "plan.json", json.ReadPlan, json.WritePlan)
	inst, err := json.ReadInstance(strings.NewReader(read(t, "record.json")))
	require.NoError(t, err)
	verdict, err := constraint.Judge(inst, p)
	require.NoError(t, err)
	assert.Equal(t, constraint.Cost{0, 68}, verdict.Cost)

	code, _, stderr := runReseat(t, "report", "plan.json", "--instance", "record.json", "--output", "plan.html")
	require.Zero(t, code, stderr)
	assert.Contains(t, read(t, "plan.html"), "web1")
}

func TestOldRecordOpensWholeAndReplaysToTheSameOptimum(t *testing.T) {
	amongOldFiles(t)
	codecs, err := json.NewRegistry()
	require.NoError(t, err)
	record := assertRewrites(t, "record.json",
		func(r io.Reader) (*replay.Record, error) { return replay.Read(r, codecs) },
		func(w io.Writer, r *replay.Record) error { return r.Write(w, codecs) })
	assert.True(t, record.Optimize)
	assert.EqualValues(t, 7, record.Seed)

	code, _, stderr := runReseat(t, "replay", "record.json", "--stats", "stats.json")
	require.Zero(t, code, stderr)
	assert.Contains(t, stderr, "solved afresh")
	assert.Contains(t, read(t, "stats.json"), `"status":"optimal"`)
	assert.Contains(t, read(t, "stats.json"), `"costs":[0,68]`)
}

// Of the journal's seven actions, three finished, one of them at its second try. The run was killed in the fourth.
func TestOldJournalResumesToItsEnd(t *testing.T) {
	amongOldFiles(t)
	apply := func(flags ...string) (int, string, string) {
		args := append([]string{"apply", "record.json", "plan.json", "--parallel", "1"}, flags...)
		return runReseat(t, append(args, "--", "sh", "-c", `echo "$RESEAT_ACTION $RESEAT_VM_NAME" >> ran`)...)
	}

	code, _, stderr := apply()
	assert.Equal(t, 5, code)
	assert.Contains(t, stderr, "action 3: migrate cache from n2 to n4")
	assert.NoFileExists(t, "ran")

	code, stdout, stderr := apply("--redo", "3")
	require.Zero(t, code, stderr)
	assert.Contains(t, stdout, "3 of 7 actions have finished")
	assert.Contains(t, stdout, "done: 7 of 7")
	assert.Equal(t, "migrateVM cache\nmigrateVM search\nallocate db2\nshutdownNode \n", read(t, "ran"))
}

func TestOldAggieStackStateOpensWholeAndTakesChanges(t *testing.T) {
	amongOldFiles(t)
	aggiestack := func(line string) string {
		var out strings.Builder
		args := append([]string{"--state", "cloud.json"}, strings.Fields(line)...)
		code := shell.Main(t.Context(), args, shell.Streams{In: strings.NewReader(""), Out: &out, Err: &out})
		require.Zero(t, code, out.String())
		return out.String()
	}
	var shown strings.Builder
	for _, line := range []string{"show all", "server list", "admin show instances", "admin show hardware", "admin show imagecaches"} {
		shown.WriteString(aggiestack(line))
	}
	assert.Equal(t, read(t, "cloud.txt"), shown.String(), "cloud.txt is what 0.1.0 showed")

	// The rack east has the image cached, and e9 is the one machine left in it.
	aggiestack("server create --image debian --flavor small web3")
	assert.Regexp(t, `web1 +x2 +edge\nweb2 +x1 +edge\ndb1 +w1 +west\nweb3 +e9 +east\n`, aggiestack("admin show instances"))
}
