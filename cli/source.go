package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
)

// resolve returns the cluster that a file describes. Each call reads its source anew.
func (a *app) resolve(cmd *cobra.Command, in *input) (c *cluster.Cluster, err error) {
	if in.platform == nil {
		in.platform, err = in.file.Platform(filepath.Dir(in.path), a.plugins.Sources...)
	}
	switch {
	case err != nil:
		return nil, err
	case in.platform == nil:
		return in.file.Cluster()
	}
	return in.file.ReadLive(cmd.Context(), in.platform)
}
