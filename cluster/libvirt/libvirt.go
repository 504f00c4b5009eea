// Package libvirt reads a set of KVM hosts through their libvirt daemons, and
// migrates guests between them. It needs no C library.
package libvirt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"path"
	"slices"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plugin"
)

// Plugin gives the reseat command the source "libvirt".
func Plugin() plugin.Plugin { return plugin.Source("libvirt", New) }

// Host says how to reach one host.
type Host struct {
	// URI is where reseat connects, such as qemu+ssh://kvm01/system.
	URI string `yaml:"uri"`
	// PeerURI is where the other hosts' daemons connect, if that is not URI.
	PeerURI string `yaml:"peerUri"`
	// MigrateURI is where the memory of a guest comes in, such as tcp://10.1.0.2.
	// By default that is the host's own name.
	MigrateURI string `yaml:"migrateUri"`
	// Tunnel has the memory come in over the connection to PeerURI instead.
	Tunnel bool `yaml:"tunnel"`
	// SharedDevices are the block devices that are the same disk on every host, as
	// patterns of [path.Match]. A guest with a disk on any other is pinned.
	SharedDevices []string `yaml:"sharedDevices"`
}

// Platform is a set of hosts. It implements [cluster.Platform].
type Platform struct {
	hosts map[string]host
}

var _ cluster.Platform = (*Platform)(nil)

// host is a Host that has been checked.
type host struct {
	address
	name    string
	peerURI string
	tunnel  bool
	inbound parameters // of a migration to it

	sharedDevices []string
}

// New returns the platform of some hosts, by the names that their nodes are to
// have. Relative paths in their URIs start at dir. It does not connect.
func New(hosts map[string]Host, dir string) (*Platform, error) {
	if len(hosts) == 0 {
		return nil, errors.New("list the hosts, as in kvm01: {uri: qemu+ssh://kvm01/system}")
	}
	p := &Platform{hosts: make(map[string]host, len(hosts))}
	namesByURI := make(map[string]string, len(hosts))
	remote := false
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		h, err := newHost(name, hosts[name], dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if other, taken := namesByURI[hosts[name].URI]; taken {
			return nil, fmt.Errorf("%s and %s have the same uri", other, name)
		}
		namesByURI[hosts[name].URI], p.hosts[name] = name, h
		remote = remote || h.transport != overSocket
	}
	for _, name := range p.names() {
		if remote && p.hosts[name].transport == overSocket && hosts[name].PeerURI == "" {
			return nil, fmt.Errorf("%s: the other hosts cannot reach it by a socket of this machine: give it a peerUri, such as qemu+ssh://%[1]s/system", name)
		}
	}
	return p, nil
}

func (p *Platform) names() []string { return slices.Sorted(maps.Keys(p.hosts)) }

func newHost(name string, settings Host, dir string) (host, error) {
	if settings.URI == "" {
		return host{}, fmt.Errorf("it needs a uri, such as qemu+ssh://%s/system", name)
	}
	a, err := parseAddress(settings.URI, dir)
	if err != nil {
		return host{}, fmt.Errorf("uri: %w", err)
	}
	if _, err := parseAddress(cmp.Or(settings.PeerURI, settings.URI), ""); err != nil {
		return host{}, fmt.Errorf("peerUri: %w", err)
	}
	for _, pattern := range settings.SharedDevices {
		if _, err := path.Match(pattern, ""); err != nil || !path.IsAbs(pattern) {
			return host{}, fmt.Errorf("sharedDevices: %q is not a pattern such as /dev/san/*", pattern)
		}
	}
	h := host{address: a, name: name, peerURI: cmp.Or(settings.PeerURI, a.forPeers()), tunnel: settings.Tunnel, sharedDevices: settings.SharedDevices}
	if settings.MigrateURI == "" {
		return h, nil
	}
	uri, err := url.Parse(settings.MigrateURI)
	switch {
	case err != nil || uri.Hostname() == "" || settings.MigrateURI != "tcp://"+uri.Host:
		return host{}, errors.New("migrateUri: it is not a URI such as tcp://10.1.0.2")
	case settings.Tunnel:
		return host{}, errors.New("give migrateUri or tunnel, not both")
	}
	h.inbound = h.inbound.with(virt.MigrateParamURI, settings.MigrateURI)
	if ip, err := netip.ParseAddr(uri.Hostname()); err == nil { // or QEMU would listen on every network
		h.inbound = h.inbound.with(virt.MigrateParamListenAddress, ip.String())
	}
	return h, nil
}
