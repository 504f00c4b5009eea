package sat

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
)

func never() bool { return false }

func solve(f *Formula, assumptions ...Lit) Status {
	f.Start(assumptions...)
	return f.Run(1 << 40)
}

func TestTotalAdmitsExactlyTheSumsWithinItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := New(never)
		defer f.Close()
		scale := rapid.SampledFrom([]int64{1, 7, 1 << 40}).Draw(t, "scale")
		var numbers []Number
		var assumptions []Lit
		var sum int64
		for range rapid.IntRange(0, 7).Draw(t, "numbers") {
			floor := scale * rapid.Int64Range(0, 2).Draw(t, "floor")
			value := floor
			var options []Step
			for range rapid.IntRange(0, 3).Draw(t, "options") {
				option := Step{scale * rapid.Int64Range(1, 9).Draw(t, "value"), f.Var()}
				options = append(options, option)
				if rapid.Bool().Draw(t, "holds") {
					assumptions, value = append(assumptions, option.Lit), max(value, option.Value)
				}
			}
			numbers, sum = append(numbers, f.Max(floor, options)), sum+value
		}
		limit := sum + rapid.Int64Range(-3, 3).Draw(t, "slack")
		clauses := rapid.SampledFrom([]int{-1, 1 << 20}).Draw(t, "clauses") // adders, or a totalizer
		binds := f.Var()
		f.Total(numbers, limit+rapid.Int64Range(0, 5).Draw(t, "headroom"), clauses).Limit(limit, binds.Not())

		assert.Equal(t, Satisfiable, solve(f, assumptions...))
		assert.Equal(t, sum <= limit, solve(f, append(assumptions, binds)...) == Satisfiable)
	})
}

// pigeons puts one pigeon more than there are holes, which takes gini exponential work.
func pigeons(f *Formula, holes int) {
	columns := make([][]Lit, holes)
	for range holes + 1 {
		var row []Lit
		for hole := range columns {
			row = append(row, f.Var())
			columns[hole] = append(columns[hole], row[hole])
		}
		f.Add(row...)
	}
	for _, column := range columns {
		f.AtMostOne(column)
	}
}

func TestAnAnswerTakesTheSameWorkHoweverItIsSliced(t *testing.T) {
	work := func(slice int) int {
		f := New(never)
		defer f.Close()
		pigeons(f, 7)
		f.Start()
		for {
			if status := f.Run(slice); status != Unknown {
				require.Equal(t, Unsatisfiable, status)
				return f.Work()
			}
		}
	}
	whole := work(1 << 30)
	assert.Greater(t, whole, 20_000, "the call must be long enough to be paused")
	assert.Equal(t, whole, work(1000))
	assert.Equal(t, whole, work(33_333))
}

func TestCloseEndsACallUnderWay(t *testing.T) {
	before := runtime.NumGoroutine()
	f := New(never)
	pigeons(f, 14)
	f.Start()
	require.Equal(t, Unknown, f.Run(50_000))
	f.Close()
	for i := 0; i < 5000 && runtime.NumGoroutine() > before; i++ {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestCoreLeavesOutInnocentAssumptions(t *testing.T) {
	f := New(never)
	defer f.Close()
	a, innocent, b := f.Var(), f.Var(), f.Var()
	f.Add(f.And(a, b).Not())
	require.Equal(t, Unsatisfiable, solve(f, a, innocent, b))
	assert.Equal(t, []Lit{a, b}, f.Core())
}

func TestAStoppedFormulaIsVoidBeforeItsNextClause(t *testing.T) {
	stopped := false
	f := New(func() bool { return stopped })
	defer f.Close()
	assert.False(t, f.Void())
	stopped = true
	assert.True(t, f.Void())
}

func TestACallThatIsGivenUpLeavesNoTrace(t *testing.T) {
	workAfter := func(abandoned int) int {
		f := New(never)
		defer f.Close()
		pigeons(f, 7)
		f.Start()
		require.Equal(t, Unknown, f.Run(abandoned))
		before := f.Work()
		require.Equal(t, Unsatisfiable, solve(f))
		return f.Work() - before
	}
	assert.Equal(t, workAfter(10), workAfter(25_000))
}

func TestConstantsDecideAFormulaWithoutGini(t *testing.T) {
	f := New(never)
	f.AtMost([]Number{Weigh(True, 2), f.Max(0, []Step{{3, True}, {9, False}})}, 5)
	assert.Equal(t, Satisfiable, solve(f))
	f.AtMost([]Number{Weigh(True, 2), Weigh(f.Or(True, False), 4)}, 5)
	assert.Equal(t, Unsatisfiable, solve(f))
	assert.Empty(t, f.Core())
	assert.Nil(t, f.solver)
}
