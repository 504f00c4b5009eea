package cluster

import "io"

// Listing reads the JSON in which a platform's own tool lists a cluster. A VM
// that must restart to move is pinned, unless restarts are allowed.
type Listing func(r io.Reader, allowRestarts bool) (*Cluster, error)
