// Package proxmox reads a Proxmox VE cluster, and migrates its guests.
//
// It is written from the sources of Proxmox VE 9.2 and tested against a
// simulator. It has not met a real cluster.
package proxmox

import (
	"os"
	"sync"
	"time"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plugin"
)

// TokenVariable is the environment variable in which the command finds the API token.
const TokenVariable = "PVE_API_TOKEN"

// Settings say how to reach a cluster, and what may be done to its guests.
type Settings struct {
	// URL is that of any node, such as https://pve01:8006.
	URL string `yaml:"url"`
	// Fingerprint is the SHA-256 hash of that node's certificate. Without it, the
	// certificate must be signed by CA, or else by an authority that the system trusts.
	Fingerprint string `yaml:"fingerprint"`
	// CA is the path of a PEM file.
	CA string `yaml:"ca"`
	// Fallbacks are asked when URL does not answer, as while its node reboots.
	Fallbacks []Endpoint `yaml:"fallbacks"`
	// RestartContainers lets containers move, which stops them for a while.
	RestartContainers bool `yaml:"restartContainers"`
	// MixCPUs lets a VM whose CPU type is "host" move to another model of processor.
	MixCPUs bool `yaml:"mixCPUs"`
}

// Endpoint is one more node to ask.
type Endpoint struct {
	URL         string `yaml:"url"`
	Fingerprint string `yaml:"fingerprint"`
}

// Platform is a Proxmox VE cluster, to read and to migrate guests in.
type Platform struct {
	settings Settings
	api      *client
	// interval is the longest pause between two looks at a migration, and patience
	// how long one may show no sign of life.
	interval, patience time.Duration

	mu    sync.Mutex
	names map[int]string // by id, from the last reading of the whole cluster
}

// New checks the settings and the token, USER@REALM!NAME=SECRET, but does not
// connect yet. A relative path in the settings starts at dir.
func New(settings Settings, dir, token string) (*Platform, error) {
	api, err := newClient(settings, dir, token)
	if err != nil {
		return nil, err
	}
	return &Platform{settings: settings, api: api, interval: 2 * time.Second, patience: 2 * time.Minute}, nil
}

// Plugin returns the source "proxmox" of cluster files, whose token is in
// [TokenVariable], and has the import command take what [ReadResources] does.
func Plugin() plugin.Plugin {
	p := plugin.Source("proxmox", func(settings Settings, dir string) (*Platform, error) {
		return New(settings, dir, os.Getenv(TokenVariable))
	})
	p.Listings = []cluster.Listing{ReadResources}
	return p
}
