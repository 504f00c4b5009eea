// Package seeded makes property tests repeatable. A test package imports it for
// its effect: rapid then starts from a fixed seed, unless -rapid.seed or
// RAPID_SEED names another.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // declares the flag
)

func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // it is a number
	}
}
