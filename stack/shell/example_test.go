package shell_test

import (
	"context"
	"os"
	"strings"

	"github.com/reseat-go/reseat/stack/shell"
)

func ExampleMain() {
	script := strings.NewReader(`
		config --flavors ../../examples/aggiestack/flavors.txt
		show flavors`)
	shell.Main(context.Background(), []string{"--log", os.DevNull}, shell.Streams{In: script, Out: os.Stdout, Err: os.Stderr})
	// Output:
	// loaded 3 flavors
	// FLAVOR  MEM  DISKS  VCPUS
	// small   2    1      1
	// medium  8    2      4
	// large   16   4      8
}
