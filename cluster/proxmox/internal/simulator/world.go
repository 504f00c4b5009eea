// Package simulator is a Proxmox VE cluster for tests: the part of its API that
// reseat uses, over TLS, with guests that migrate and an HA manager that moves them.
//
// It follows the sources of Proxmox VE 9.2, and shares no code with the client.
// Its time is counted in requests, so no test depends on a clock.
package simulator

import (
	"cmp"
	"fmt"
	"slices"
)

// GiB is a unit of memory.
const GiB = 1 << 30

// Object is a JSON object.
type Object = map[string]any

// World is the state of a cluster.
type World struct {
	Nodes    []*Node
	Guests   []*Guest
	Storages []*Storage
	// Rules and Groups are served as they are. With Release8 there are no rules,
	// and without it no groups unless some are given.
	Rules, Groups []Object
	Release8      bool
	Standalone    bool
	NoQuorum      bool
	AutoRebalance bool
	Mappings      []Object // of PCI devices
	Rights        Rights
	// Held keeps every migration from ending.
	Held bool
	// HADelay is how many requests pass before the HA manager reads a command, and
	// WorkerDelay how many more before it has a worker for it.
	HADelay, WorkerDelay int
	// Migrations lists those that have begun, as "100 a>b".
	Migrations []string

	tasks    []*task
	commands []*command
}

// Rights are those of the token, which by default has the roles of an auditor and VM.Migrate on /.
type Rights struct {
	Without     []string // privileges that it lacks everywhere
	NoPropagate bool
	NoAccess    []string // paths
}

// Node is a member of the cluster.
type Node struct {
	Name        string
	CPUs        int
	Mem         int64
	Model       string
	Arch        string
	Version     string
	Votes       int // 0 is 1
	Offline     bool
	Silent      bool // a member still, but its API does not answer
	Maintenance bool // HA's maintenance mode
}

// Guest is a VM or a container.
type Guest struct {
	ID        int
	Name      string
	Node      string
	Container bool
	CPUs      float64
	Mem       int64
	Busy      float64 // the share of its CPUs that it uses
	MemUsed   int64
	MemHost   int64
	Stopped   bool
	Paused    bool
	Template  bool
	Lock      string
	Tags      string
	Pool      string
	Config    Object
	Snapshots []string
	Replicas  []string // the nodes to which it is replicated
	// NoStatistics is the state of a guest that has just been made.
	NoStatistics bool
	// ReportedStatus, if any, is what the cluster's statistics still say.
	ReportedStatus string
	HA             *Service
	// Fault makes its migrations fail with that message, and Warnings end with some.
	Fault    string
	Warnings bool
	// FaultyCleanup makes them end with an error after it has arrived.
	FaultyCleanup bool
}

// Service is what the HA manager knows of a guest.
type Service struct {
	State      string // "" is "started"
	Group      string
	NoFailback bool

	node, target string // while it migrates
}

// Storage is a storage, on every node unless it names some.
type Storage struct {
	Name     string
	Type     string
	Shared   bool
	Nodes    []string
	Inactive []string
	Free     map[string]int64 // by node; 1 TiB if absent
}

// Node returns a node by its name, or nil.
func (w *World) Node(name string) *Node {
	return find(w.Nodes, func(n *Node) bool { return n.Name == name })
}

// Guest returns a guest by its id, or nil.
func (w *World) Guest(id int) *Guest {
	return find(w.Guests, func(g *Guest) bool { return g.ID == id })
}

func (w *World) storage(name string) *Storage {
	return find(w.Storages, func(s *Storage) bool { return s.Name == name })
}

func find[T any](all []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return all[i]
	}
	return nil
}

func (s *Storage) isOn(node string) bool { return s.Nodes == nil || slices.Contains(s.Nodes, node) }

func (s *Storage) free(node string) int64 {
	if free, ok := s.Free[node]; ok {
		return free
	}
	return 1024 * GiB
}

func (g *Guest) kind() string { return either(g.Container, "lxc", "qemu") }

func (g *Guest) sid() string { return fmt.Sprint(either(g.Container, "ct:", "vm:"), g.ID) }

func (g *Guest) status() string { return either(g.Stopped || g.Template, "stopped", "running") }

func (g *Guest) managed() bool { return g.HA != nil && g.HA.State != "ignored" }

func (s *Service) state() string { return cmp.Or(s.State, "started") }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// flag is a boolean as the API writes it.
func flag(b bool) int { return either(b, 1, 0) }
