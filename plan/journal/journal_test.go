package journal_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plan/journal"
)

// chain returns a plan of migrations, one after the other.
func chain(actions int) *plan.Plan {
	m := model.New()
	from, to := m.AddNode(), m.AddNode()
	p := &plan.Plan{Origin: m}
	for i := range actions {
		p.Actions = append(p.Actions, plan.Action{Kind: plan.MigrateVM, Start: i, End: i + 1, VM: m.AddRunningVM(from), From: from, To: to})
	}
	return p
}

// resume runs what is left of a plan, and returns the actions that it tried.
func resume(t testing.TB, path string, p *plan.Plan, outcomes map[int]error) (tried []int, err error) {
	j, err := journal.Open(path, p)
	require.NoError(t, err)
	_, err = plan.Run(t.Context(), p, j.Wrap(plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		tried = append(tried, step.Index)
		return outcomes[step.Index]
	})), plan.Resume(j.State().Finished))
	require.NoError(t, j.Close())
	return tried, err
}

func textOf(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func fileWith(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "journal")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// versionOne is what a run of chain(2) leaves. Later releases must still read it.
const versionOne = `{"reseatJournal": 1, "plan": "sha256:e723dd9e5f5122c409c1303c3202bcfb481ec3c253e31656b70d2d04cb4d14a8", "actions": 2}
{"action": 0, "stage": "started"}
{"action": 0, "stage": "finished"}
{"action": 1, "stage": "started"}
{"action": 1, "stage": "finished"}
`

func TestFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	_, err := resume(t, path, chain(2), nil)
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(versionOne, textOf(t, path)))
}

func TestRunResumesWhereverAKillCutTheJournal(t *testing.T) {
	p := chain(2)
	for size := range len(versionOne) + 1 {
		left := versionOne[:size]
		path := fileWith(t, left)
		j, err := journal.Open(path, p)
		require.NoError(t, err, left)

		started, finished := strings.Count(left, `"started"}`), strings.Count(left, `"finished"}`)
		state := j.State()
		require.Len(t, state.Finished, finished, left)
		require.Len(t, state.Unknown, started-finished, left)
		for _, i := range state.Unknown {
			require.NoError(t, j.Settle(i, true))
		}
		require.NoError(t, j.Close())

		tried, err := resume(t, path, p, nil)
		require.NoError(t, err)
		require.ElementsMatch(t, []int{0, 1}[started:], tried, left)
		require.Empty(t, cmp.Diff(versionOne, textOf(t, path)))
	}
}

func TestFailedActionIsTriedAgainButNotAnUnknownOne(t *testing.T) {
	p, path := chain(3), fileWith(t, "")
	tried, err := resume(t, path, p, map[int]error{1: errors.New("busy")})
	require.ErrorContains(t, err, "busy")
	assert.Equal(t, []int{0, 1}, tried)

	tried, _ = resume(t, path, p, map[int]error{1: fmt.Errorf("killed: %w", plan.ErrOutcomeUnknown)})
	assert.Equal(t, []int{1}, tried)
	state, err := journal.Read(path, p)
	require.NoError(t, err)
	assert.Equal(t, journal.State{Finished: []int{0}, Unknown: []int{1}}, state)

	tried, err = resume(t, path, p, nil)
	require.ErrorIs(t, err, plan.ErrOutcomeUnknown)
	assert.Empty(t, tried)

	j, err := journal.Open(path, p)
	require.NoError(t, err)
	require.ErrorContains(t, j.Settle(0, false), "finished already")
	require.ErrorContains(t, j.Settle(2, true), "has not started")
	require.NoError(t, errors.Join(j.Settle(1, false), j.Close()))
	tried, err = resume(t, path, p, nil)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, tried)
}

func TestJournalOfAFinishedPlanGivesWayToAnother(t *testing.T) {
	tried, err := resume(t, fileWith(t, versionOne), chain(3), nil)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2}, tried)
}

func TestJournalSavedByAnEditorSaysTheSame(t *testing.T) {
	state, err := journal.Read(fileWith(t, "\ufeff"+strings.ReplaceAll(versionOne, "\n", "\r\n\r\n")), chain(2))
	require.NoError(t, err)
	assert.Equal(t, journal.State{Finished: []int{0, 1}}, state)
}

func TestOpenRefusesAFileThatItWouldLose(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(versionOne, old, replacement, 1) }
	for text, want := range map[string]string{
		"notes":                              "not a journal",
		"{}\n":                               "not a journal",
		edited(`: 1,`, `: 2,`):               "has version 2",
		edited(`": 2}`, `": 3}`):             "another plan",
		edited(`": 2}`, `": 99999999999}`):   "another plan",
		edited(`"started"}`, `"sta`):         "damaged at line 2",
		edited(`"started"`, `"begun"`):       `line 2: there is no stage "begun"`,
		edited(`"action": 1`, `"action": 7`): "line 4: the plan has no action 7",
	} {
		path := fileWith(t, text)
		_, err := journal.Open(path, chain(2))
		require.ErrorContains(t, err, want)
		assert.Equal(t, text, textOf(t, path))
	}
	_, err := journal.Open(t.TempDir(), chain(2))
	require.ErrorContains(t, err, "not a regular file")
}

func TestOneRunAtATime(t *testing.T) {
	path := fileWith(t, "")
	j, err := journal.Open(path, chain(1))
	require.NoError(t, err)
	_, err = journal.Open(path, chain(1))
	require.ErrorContains(t, err, "another run is under way")
	require.NoError(t, j.Close())
}

func TestNothingStartsOnceTheJournalCannotBeWritten(t *testing.T) {
	p := chain(2)
	j, err := journal.Open(fileWith(t, ""), p)
	require.NoError(t, err)
	reached, err := plan.Run(t.Context(), p, j.Wrap(plan.DriverFunc(func(context.Context, plan.Step) error { return j.Close() })))
	require.ErrorContains(t, err, "writing the journal")
	assert.Equal(t, []model.VM{0}, reached.VMsOn(1), "the action that did finish counts")
}

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	p := chain(2)
	driver := plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		fmt.Println(step.Action.Describe(p.Origin))
		return nil
	})
	for range 2 { // the second run finds nothing left to do
		j, err := journal.Open(filepath.Join(dir, "plan.journal"), p)
		if err != nil {
			log.Fatal(err)
		}
		_, err = plan.Run(context.Background(), p, j.Wrap(driver), plan.Resume(j.State().Finished))
		fmt.Println(j.State().Finished, errors.Join(err, j.Close()))
	}
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// migrate vm#0 from node#0 to node#1
	// migrate vm#1 from node#0 to node#1
	// [0 1] <nil>
	// [0 1] <nil>
}

func BenchmarkRead(b *testing.B) {
	for _, actions := range []int{10, 100_000} {
		b.Run(fmt.Sprintf("actions=%d", actions), func(b *testing.B) {
			p, path := chain(actions), fileWith(b, "")
			j, err := journal.Open(path, p)
			require.NoError(b, errors.Join(err, j.Close()))
			text := []byte(textOf(b, path))
			for i := range actions {
				text = fmt.Appendf(text, `{"action": %d, "stage": "started"}`+"\n"+`{"action": %[1]d, "stage": "finished"}`+"\n", i)
			}
			path = fileWith(b, string(text))
			for b.Loop() {
				state, err := journal.Read(path, p)
				require.NoError(b, err)
				require.Len(b, state.Finished, actions)
			}
		})
	}
}
