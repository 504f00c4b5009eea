package printable_test

import (
	"fmt"

	"github.com/reseat-go/reseat/internal/printable"
)

func Example() {
	const name = "café\x1b[2J\n\u202e"
	fmt.Println(printable.Line(name))
	fmt.Println(printable.Text(name))
	// Output:
	// café\x1b[2J\n\u202e
	// café\x1b[2J
	// \u202e
}
