package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
)

// Sets share storage, so any sequence of operations is checked against slices that share none.
func TestSetsBehaveAsCopies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets := [][]string{{"v1"}, {"v2"}, {"v4", "v3"}, {"v5", "v1", "v6"}}
		var statements strings.Builder
		for i, members := range sets {
			fmt.Fprintf(&statements, "$s%d = {%s};", i, strings.Join(members, ","))
		}
		for range rapid.IntRange(1, 20).Draw(t, "operations") {
			pick := rapid.IntRange(0, len(sets)-1)
			a, b := pick.Draw(t, "left"), pick.Draw(t, "right")
			without := func(left, right []string) []string {
				return slices.DeleteFunc(slices.Clone(left), func(v string) bool { return slices.Contains(right, v) })
			}
			operator, result := "-", without(sets[a], sets[b])
			if rapid.Bool().Draw(t, "union") {
				operator, result = "+", slices.Concat(sets[a], without(sets[b], sets[a]))
			}
			fmt.Fprintf(&statements, "$s%d = $s%d %s $s%d;", len(sets), a, operator, b)
			sets = append(sets, result)
		}
		var want []string
		for _, members := range sets {
			want = append(want, "{"+strings.Join(members, " ")+"}")
		}
		fmt.Fprintf(&statements, "$x = $s[0..%d];", len(sets)-1)
		assert.Equal(t, "{"+strings.Join(want, " ")+"}", valueOfX(t, statements.String()))
	})
}
