//go:build linux

package kvmtest

import (
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"github.com/stretchr/testify/require"
)

const (
	storageDaemon = "/usr/bin/qemu-storage-daemon"
	sectorSize    = 512
)

// counter is a boot sector. At each tick of the clock, it adds one to a number in
// its memory, and writes that to the second sector.
var counter = []byte{
	0x31, 0xc0, 0x8e, 0xd8, 0x8e, 0xc0, // xor ax, ax; mov ds, ax; mov es, ax
	0xfb, 0xf4, // again: sti; hlt
	0x66, 0xff, 0x06, 0x00, 0x7e, // inc dword [0x7e00]
	0xb8, 0x01, 0x03, // mov ax, 0x0301: write one sector
	0xb9, 0x02, 0x00, 0xb6, 0x00, // mov cx, 2; mov dh, 0: the second
	0xbb, 0x00, 0x7e, // mov bx, 0x7e00
	0xcd, 0x13, // int 0x13
	0xeb, 0xea, // jmp again
}

// Disk is on storage that every host can reach. A guest that boots from it keeps writing a count to it.
type Disk struct {
	// Device is its XML, for [Guest.Devices].
	Device string

	host  *Host
	image string
}

// ServeDisk serves a disk over NBD until the test ends.
func (h *Host) ServeDisk() *Disk {
	h.t.Helper()
	Require(h.t, storageDaemon)
	content := make([]byte, 1<<20)
	copy(content, counter)
	copy(content[sectorSize-2:], "\x55\xaa")
	image, socket := h.WriteFile("disk.img", content), h.path("nbd")
	server := h.Command(storageDaemon, "--blockdev", "driver=file,node-name=disk,filename="+image,
		"--nbd-server", "addr.type=unix,addr.path="+socket, "--export", "type=nbd,id=disk,node-name=disk,writable=on", "--pidfile", socket+".pid")
	server.SysProcAttr.Pdeathsig = syscall.SIGKILL
	require.NoError(h.t, server.Start())
	h.t.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended already
		_ = server.Wait()
	})
	require.Eventually(h.t, func() bool {
		_, err := os.Stat(socket + ".pid") // it is written once the disk is served
		return err == nil
	}, Patience, Poll)
	return &Disk{host: h, image: image, Device: fmt.Sprintf(`<disk type="network"><driver type="raw" cache="none"/>
  <source protocol="nbd" name="disk"><host transport="unix" socket="%s"/></source><target dev="hda"/></disk>`, socket)}
}

// Count returns what the guest has last written.
func (d *Disk) Count() uint32 {
	content, err := os.ReadFile(d.image)
	require.NoError(d.host.t, err)
	return binary.LittleEndian.Uint32(content[sectorSize:])
}
