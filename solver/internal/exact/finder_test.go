package exact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/sat"
)

func TestNeighbourhoodsGrowToTheAnswerOfTheWholeProblem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wild := rapid.IntRange(0, 2).Draw(t, "wild")
		inst, _ := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 24).Draw(t, "nodes"), wild)
		d := newDriver(t, inst)
		if d.p.Refuted != nil {
			t.Skip("nothing to encode")
		}
		if solution, _ := d.find(0, 50_000_000); solution != nil || wild == 0 {
			d.verify(solution)
			return
		}
		e := d.checker.open(whole(d.p), options{timed: true, stopOvers: d.p.StopOvers, horizon: 30}, never)
		defer e.f.Close()
		e.encodeRules()
		e.f.Start()
		assert.NotEqual(t, sat.Satisfiable, e.f.Run(1_000_000), "a problem that has a plan was refuted")
	})
}
