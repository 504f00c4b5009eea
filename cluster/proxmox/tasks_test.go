package proxmox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

func TestATasksLogGivesItsTargetProgressAndCause(t *testing.T) {
	w := &taskWatch{api: &client{secret: "hush"}}
	w.take("no content")
	assert.Zero(t, w.lines, "the first real line would be skipped")

	w.take("2027-01-02 16:00:00 starting migration of VM 100 to node 'pve-02' (192.0.2.2)")
	assert.Equal(t, "pve-02", w.target)
	w.take("drive-scsi0: transferred 512.0 MiB of 32.0 GiB (1.56%) in 5s")
	assert.Equal(t, cluster.Progress{Done: 512 * cluster.MiB, Total: 32 * cluster.GiB, Note: "drive-scsi0"}, w.progress)
	w.take("2027-01-02 16:05:00 migration active, transferred 4.5 GiB of 4.0 GiB VM-state, 112.4 MiB/s")
	assert.Equal(t, cluster.Progress{Done: 4 * cluster.GiB, Total: 4 * cluster.GiB}, w.progress)

	w.take("2027-01-02 16:05:01 can't migrate local disk 'local:iso/a.iso': local cdrom image")
	w.take("2027-01-02 16:05:01 ERROR: hush failed")
	w.ended = true
	for _, success := range []string{"OK", "WARNINGS: 2"} {
		w.exit = success
		require.NoError(t, w.failure())
	}
	w.exit = "migration aborted"
	require.EqualError(t, w.failure(), "the task failed: migration aborted: can't migrate local disk 'local:iso/a.iso': local cdrom image: [secret] failed")
}
