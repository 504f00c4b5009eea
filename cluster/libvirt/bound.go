package libvirt

import (
	"encoding/xml"
	"fmt"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
)

// pinIfBound pins a guest that cannot leave its host, with libvirt's own reason.
// Only the daemon can tell that a disk is not on shared storage, say. The first
// phase of a migration makes every such check, and without the flag for change
// protection it starts nothing.
func (c *connection) pinIfBound(g *guest) error {
	_, definition, err := c.DomainMigrateBegin3Params(g.domain, nil, uint32(virt.MigrateLive|virt.MigrateAbortOnError))
	switch {
	case isDenial(err):
		return fmt.Errorf("asking whether %s can migrate: %w", g.Name, err)
	case hasCode(err, virt.ErrMigrateUnsafe):
		g.pin("its disks are not safe to migrate: " + withoutClass(err))
	case isAnswer(err):
		g.pin(withoutClass(err))
	case err != nil:
		return err
	default:
		g.pinIfOnHostDevice(definition)
	}
	return nil
}

// pinIfOnHostDevice is stricter than libvirt, which lets a guest leave a USB device
// behind. No message quotes the definition, which has the guest's passwords.
func (g *guest) pinIfOnHostDevice(definition string) {
	var domain struct {
		Devices []struct {
			Type string `xml:"type,attr"`
		} `xml:"devices>hostdev"`
	}
	if err := xml.Unmarshal([]byte(definition), &domain); err != nil {
		g.pin("its definition cannot be read")
	} else if len(domain.Devices) > 0 {
		g.pin(fmt.Sprintf("it uses a %s device of its host", strings.ToUpper(domain.Devices[0].Type)))
	}
}

// withoutClass drops the class that libvirt puts before a message, as in "Unsafe migration: ".
func withoutClass(err error) string {
	_, cause, found := strings.Cut(err.Error(), ": ")
	if !found {
		return err.Error()
	}
	return cause
}
