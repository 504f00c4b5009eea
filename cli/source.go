package cli

import (
	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
)

// resolve returns the cluster that a file describes.
func (a *app) resolve(_ *cobra.Command, _ string, file *cluster.File) (*cluster.Cluster, error) {
	return file.Cluster()
}
