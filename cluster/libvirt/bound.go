package libvirt

import (
	"encoding/xml"
	"fmt"
	"path"
	"slices"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
)

// pinIfBound pins a guest that cannot leave its host, with libvirt's own reason.
// Only the daemon can tell that a file is not on shared storage, say. The first
// phase of a migration makes every such check, and without the flag for change
// protection it starts nothing.
func (c *connection) pinIfBound(g *guest, sharedDevices []string) error {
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
		return c.pinIfOnHostDevice(g, definition, sharedDevices)
	}
	return nil
}

// devices is the part of a definition that may tie a guest to its host.
type devices struct {
	PassedThrough []struct {
		Type string `xml:"type,attr"`
	} `xml:"devices>hostdev"`
	Disks []diskSource `xml:"devices>disk>source"`
}

type diskSource struct {
	Device string `xml:"dev,attr"`
	Pool   string `xml:"pool,attr"`
	Volume string `xml:"volume,attr"`
}

// networkDevices are the block devices whose path stands for the same disk on any host.
var networkDevices = []string{"/dev/disk/by-path/ip-*", "/dev/disk/by-path/*-fc-*", "/dev/rbd/*/*", "/dev/drbd/by-res/*/*"}

// pinIfOnHostDevice is stricter than libvirt, which lets a guest leave a USB device
// behind, and takes every block device for shared: a guest would run on from whatever
// its target has at that path. No message quotes the definition, which has passwords.
func (c *connection) pinIfOnHostDevice(g *guest, definition string, sharedDevices []string) error {
	var has devices
	if err := xml.Unmarshal([]byte(definition), &has); err != nil {
		g.pin("its definition cannot be read")
	} else if len(has.PassedThrough) > 0 {
		g.pin(fmt.Sprintf("it uses a %s device of its host", strings.ToUpper(has.PassedThrough[0].Type)))
	}
	for _, disk := range has.Disks {
		device, err := c.blockDevice(disk)
		switch {
		case isAnswer(err):
			g.pin(fmt.Sprintf("its volume %s cannot be read: %s", disk.Volume, withoutClass(err)))
		case err != nil:
			return err
		case device != "" && !matchesAny(networkDevices, device) && !matchesAny(sharedDevices, device):
			g.pin(fmt.Sprintf("its disk %s may be its host's own, since sharedDevices does not list it", device))
		}
	}
	return nil
}

// blockDevice returns the path of a disk, or "" if it is a file or is on the network.
func (c *connection) blockDevice(disk diskSource) (string, error) {
	if disk.Pool == "" {
		return disk.Device, nil
	}
	pool, err := c.StoragePoolLookupByName(disk.Pool)
	if err != nil {
		return "", err
	}
	volume, err := c.StorageVolLookupByName(pool, disk.Volume)
	if err != nil {
		return "", err
	}
	kind, _, _, err := c.StorageVolGetInfo(volume)
	if err != nil || virt.StorageVolType(kind) != virt.StorageVolBlock {
		return "", err
	}
	return c.StorageVolGetPath(volume)
}

func matchesAny(patterns []string, device string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, device) // New has checked the pattern
		return matches
	})
}

// withoutClass drops the class that libvirt puts before a message, as in "Unsafe migration: ".
func withoutClass(err error) string {
	_, cause, found := strings.Cut(err.Error(), ": ")
	if !found {
		return err.Error()
	}
	return cause
}
