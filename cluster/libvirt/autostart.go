package libvirt

import (
	"context"
	"encoding/xml"
	"fmt"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/reseat-go/reseat/cluster"
)

// A guest's autostart flag is no part of its definition, so a migration loses it.
// Nor can the target be given it beforehand: if the migration then failed, two hosts
// would start the guest on one disk. So the guest carries a reminder in its metadata,
// which outlasts this process.

// reminder says that a guest is to have the flag once it is on a host.
type reminder struct {
	XMLName xml.Name `xml:"autostart"`
	Host    string   `xml:"host,attr"`
}

var (
	reminderPrefix    = virt.OptString{"reseat"}
	reminderNamespace = virt.OptString{"https://github.com/reseat-go/reseat"}
)

var _ cluster.Finisher = (*Platform)(nil)

// Finish implements [cluster.Finisher]: it gives a guest that has arrived its autostart flag back.
func (p *Platform) Finish(ctx context.Context, operation cluster.Operation) error {
	target, err := p.host(operation.To)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	conn, domain, err := target.connectToGuest(ctx, operation.VM.ID)
	if err == nil {
		defer conn.close()
		err = conn.heedReminder(domain, target.name)
	}
	if err != nil {
		return fmt.Errorf("it has moved, but may not start when %s boots: %w", target.name, err)
	}
	return nil
}

// packAutostart gives a guest that is about to move a reminder, if it has the flag.
func (c *connection) packAutostart(domain virt.Domain, from, to string) (packed bool, err error) {
	if err := c.heedReminder(domain, from); err != nil { // of a run that was killed, and never resumed
		return false, err
	}
	autostart, err := c.DomainGetAutostart(domain)
	if err != nil || autostart == 0 {
		return false, err
	}
	text, err := xml.Marshal(reminder{Host: to})
	if err != nil {
		return false, err
	}
	return true, c.setReminder(domain, virt.OptString{string(text)})
}

// heedReminder sets the flag if it is due on this host, and then takes the reminder away.
func (c *connection) heedReminder(domain virt.Domain, host string) error {
	due, err := c.readReminder(domain)
	if err != nil || due == "" {
		return err
	}
	if due == host {
		if err := c.DomainSetAutostart(domain, 1); err != nil {
			return err
		}
	}
	return c.setReminder(domain, nil)
}

// hasLostAutostart reports whether a guest has arrived on this host, and is still owed the flag.
func (c *connection) hasLostAutostart(domain virt.Domain, host string) (bool, error) {
	due, err := c.readReminder(domain)
	if err != nil || due != host {
		return false, err
	}
	autostart, err := c.DomainGetAutostart(domain)
	return err == nil && autostart == 0, err
}

// readReminder returns the host that a guest's reminder names, or "" if it has none.
func (c *connection) readReminder(domain virt.Domain) (string, error) {
	text, err := c.DomainGetMetadata(domain, int32(virt.DomainMetadataElement), reminderNamespace, virt.DomainAffectCurrent)
	if hasCode(err, virt.ErrNoDomainMetadata, virt.ErrNoDomain) {
		return "", nil
	}
	var r reminder
	if err == nil {
		err = xml.Unmarshal([]byte(text), &r)
	}
	return r.Host, err
}

// setReminder takes the reminder away if there is no text. It leaves the guest's
// stored definition alone, so no trace outlasts the guest's next shutdown.
func (c *connection) setReminder(domain virt.Domain, text virt.OptString) error {
	return c.DomainSetMetadata(domain, int32(virt.DomainMetadataElement), text, reminderPrefix, reminderNamespace, virt.DomainAffectLive)
}
