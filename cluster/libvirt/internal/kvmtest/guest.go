//go:build linux

package kvmtest

import (
	"bytes"
	"crypto/rand"
	"fmt"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/require"
)

// Guest describes a guest of one CPU and 32 MiB, which runs its firmware and no system.
type Guest struct {
	Name    string
	UUID    string // a new one if empty
	Devices string // more XML for <devices>
	extra   string // more XML for <domain>
}

// NewUUID returns a random UUID.
func NewUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Define gives the host a guest that is shut off.
func (h *Host) Define(g Guest) virt.Domain {
	h.t.Helper()
	if g.UUID == "" {
		g.UUID = NewUUID()
	}
	domain, err := h.API.DomainDefineXML(fmt.Sprintf(`
<domain type="qemu" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0">
  <name>%s</name> <uuid>%s</uuid> <memory unit="MiB">32</memory> <vcpu>1</vcpu>
  <os><type arch="x86_64" machine="pc">hvm</type></os>
  <devices><emulator>%s</emulator> <controller type="usb" model="none"/> <memballoon model="none"/> %s</devices>
  %s
</domain>`, g.Name, g.UUID, emulator, g.Devices, g.extra))
	require.NoError(h.t, err)
	return domain
}

// Run defines a guest and starts it.
func (h *Host) Run(g Guest) virt.Domain {
	h.t.Helper()
	domain := h.Define(g)
	require.NoError(h.t, h.API.DomainCreate(domain))
	return domain
}

// RunSlow starts a guest that takes half a minute to leave the host, unless it is
// told to hurry. Its memory is full, since pages of zeros take no time to send.
func (h *Host) RunSlow(name string) (domain virt.Domain, hurry func()) {
	h.t.Helper()
	filling := h.WriteFile(name+".bin", bytes.Repeat([]byte("full"), 28<<20/4))
	domain = h.Run(Guest{Name: name, extra: fmt.Sprintf(
		`<qemu:commandline><qemu:arg value="-device"/><qemu:arg value="loader,file=%s,addr=0x200000,force-raw=on"/></qemu:commandline>`, filling)})
	setSpeed := func(mebibytes uint64) { require.NoError(h.t, h.API.DomainMigrateSetMaxSpeed(domain, mebibytes, 0)) }
	setSpeed(1)
	return domain, func() { setSpeed(1000) }
}

// Guests returns what is on the host, by name: "running", "paused" or "shut off",
// after "transient" if the host has no definition of it.
func (h *Host) Guests() map[string]string {
	h.t.Helper()
	guests := make(map[string]string)
	for flag, word := range map[virt.ConnectListAllDomainsFlags]string{
		virt.ConnectListDomainsRunning: "running", virt.ConnectListDomainsPaused: "paused", virt.ConnectListDomainsShutoff: "shut off",
	} {
		for _, d := range h.list(flag) {
			guests[d.Name] = word
		}
	}
	for _, d := range h.list(virt.ConnectListDomainsTransient) {
		guests[d.Name] = "transient " + guests[d.Name]
	}
	return guests
}

func (h *Host) list(flags virt.ConnectListAllDomainsFlags) []virt.Domain {
	h.t.Helper()
	domains, _, err := h.API.ConnectListAllDomains(1, flags)
	require.NoError(h.t, err)
	return domains
}
