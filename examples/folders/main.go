// Command folders is reseat with a platform of its own. See docs/plugins/platforms.md.
package main

import (
	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/plugin"
)

func main() { cli.Main(plugin.Source("folders", open)) }
