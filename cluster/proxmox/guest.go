package proxmox

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// The kinds of guests, as the API's paths spell them.
const (
	qemu = "qemu"
	lxc  = "lxc"
)

// ref identifies a guest.
type ref struct {
	kind string
	id   int
}

// sid returns the id by which HA knows the guest, which is its [cluster.VM.ID] too.
func (r ref) sid() string {
	if r.kind == lxc {
		return "ct:" + strconv.Itoa(r.id)
	}
	return "vm:" + strconv.Itoa(r.id)
}

func parseSID(sid string) (ref, error) {
	prefix, digits, _ := strings.Cut(sid, ":")
	kind := map[string]string{"vm": qemu, "ct": lxc}[prefix]
	id, err := strconv.Atoi(digits)
	if err != nil || kind == "" {
		return ref{}, fmt.Errorf("%q is not the id of a guest, such as vm:100 or ct:101", sid)
	}
	return ref{kind, id}, nil
}

func (r ref) path(node string) string { return fmt.Sprintf("%s/%s/%d", nodePath(node), r.kind, r.id) }

type guest struct {
	cluster.VM
	ref
	template bool
	lock     string
	tags     []string
	pool     string
	haState  string // "" if it is no HA resource
	// config and hasSnapshots are read only if the guest runs.
	config       map[string]text
	hasSnapshots bool
}

func (g *guest) running() bool { return g.State == cluster.Running }

// managed reports whether HA moves the guest.
func (g *guest) managed() bool {
	return g.haState != "" && g.haState != "ignored" && g.haState != "ignore"
}

// pin keeps the first reason that it is given. A guest that is moving is past pinning.
func (g *guest) pin(format string, args ...any) {
	if !g.Pinned && g.running() && g.MovingTo == "" {
		g.Pinned, g.PinReason = true, fmt.Sprintf(format, args...)
	}
}

func (g *guest) labels() map[string]string {
	kind, _, _ := strings.Cut(g.sid(), ":")
	labels := map[string]string{"type": kind}
	if g.pool != "" {
		labels["pool"] = g.pool
	}
	if g.managed() {
		labels["ha"] = "yes"
	}
	for _, tag := range g.tags {
		labels["tag."+tag] = "yes"
	}
	return labels
}
