package suggest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/internal/suggest"
)

func TestNearest(t *testing.T) {
	known := []string{"spread", "split", "Deadline", "n2", "n1"}
	for name, want := range map[string]string{
		"spraed": "spread", "deadline": "Deadline", "SPLIT": "split", "n3": "n1",
		"licence": "", "": "", strings.Repeat("spread", 1000): "",
	} {
		got, ok := suggest.Nearest(name, slices.Values(known))
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != "", ok, name)
	}
}

func ExampleHint() {
	fmt.Println(`unknown id "fense"` + suggest.Hint("fense", slices.Values([]string{"ban", "fence"})))
	// Output: unknown id "fense" (did you mean "fence"?)
}
