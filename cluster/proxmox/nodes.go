package proxmox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// hostStatus is what a node says of its hardware.
type hostStatus struct {
	CPU struct {
		Model string `json:"model"`
	} `json:"cpuinfo"`
	Memory struct {
		Total number `json:"total"`
		Used  number `json:"used"`
	} `json:"memory"`
	Version string `json:"pveversion"` // such as pve-manager/9.2.11/14a22df3
}

// release returns a version such as 9.2.
func (h hostStatus) release() string {
	_, version, _ := strings.Cut(h.Version, "/")
	parts := strings.FieldsFunc(version, func(r rune) bool { return r == '.' || r == '-' })
	return strings.Join(parts[:min(2, len(parts))], ".")
}

func (p *Platform) readHost(ctx context.Context, node string) (status hostStatus, err error) {
	err = p.api.get(ctx, nodePath(node)+"/status", &status)
	return status, err
}

// listedGuest is a guest as its node sees it at this instant.
type listedGuest struct {
	ID       number `json:"vmid"`
	Name     text   `json:"name"`
	Status   string `json:"status"`
	Machine  string `json:"qmpstatus"`
	CPUs     number `json:"cpus"`
	MaxMem   number `json:"maxmem"`
	Template flag   `json:"template"`
	Lock     string `json:"lock"`
	kind     string
}

func (l listedGuest) ref() ref { return ref{l.kind, int(l.ID)} }

func (l listedGuest) running() bool { return l.Status != "stopped" }

func (p *Platform) listGuests(ctx context.Context, node string) ([]listedGuest, error) {
	var vms, containers []listedGuest
	if err := p.api.get(ctx, nodePath(node)+"/qemu?full=1", &vms); err != nil {
		return nil, err
	}
	if err := p.api.get(ctx, nodePath(node)+"/lxc", &containers); err != nil {
		return nil, err
	}
	for i := range vms {
		vms[i].kind = qemu
	}
	for i := range containers {
		containers[i].kind = lxc
	}
	return append(vms, containers...), nil
}

// listNode asks for the migrations first, so that one which ends meanwhile is not missed altogether.
func (p *Platform) listNode(ctx context.Context, n *node) (err error) {
	if n.moves, err = p.readMoves(ctx, n.Name); err != nil {
		return err
	}
	n.listed, err = p.listGuests(ctx, n.Name)
	return err
}

// maxListings bounds how often nodes are asked again because their guests came or went.
const maxListings = 5

var errChanging = errors.New("guests keep coming and going while the cluster is read: try again")

// readGuests replaces what statistics say of the guests with what their nodes
// say. Nodes answer at different instants, so a guest that migrates could be on
// two lists or on none: those that differ from the cluster's are asked again.
func (p *Platform) readGuests(ctx context.Context, s *survey) error {
	stale := s.nodes
	for range maxListings {
		if err := askNodes(ctx, stale, p.listNode); err != nil {
			return err
		}
		if stale = s.disagreeingNodes(); stale == nil {
			return p.takeListings(ctx, s)
		}
		var resources []resource
		if err := p.api.get(ctx, "/cluster/resources?type=vm", &resources); err != nil {
			return err
		}
		s.setGuests(resources)
		if err := s.checkListing(); err != nil {
			return err
		}
		stale = s.disagreeingNodes()
	}
	return errChanging
}

func (s *survey) disagreeingNodes() []*node {
	host, count := map[int]string{}, map[string]int{}
	for _, g := range s.guests {
		host[g.id] = g.Node
		count[g.Node]++
	}
	var nodes []*node
	for _, n := range s.nodes {
		stray := slices.ContainsFunc(n.listed, func(l listedGuest) bool { return host[int(l.ID)] != n.Name })
		if n.reachable() && (stray || len(n.listed) != count[n.Name]) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// listSome finds the guests of the survey's nodes with no help from the cluster's
// list, which is long. For the same reason as readGuests, it asks until two rounds agree.
func (p *Platform) listSome(ctx context.Context, s *survey) error {
	for round := range 2 * maxListings {
		if err := askNodes(ctx, s.nodes, p.listNode); err != nil {
			return err
		}
		if round > 0 && s.disagreeingNodes() == nil {
			return p.takeListings(ctx, s)
		}
		s.guests = nil
		for _, n := range s.nodes {
			for _, l := range n.listed {
				if n.reachable() {
					s.guests = append(s.guests, &guest{VM: cluster.VM{Node: n.Name}, ref: l.ref()})
				}
			}
		}
	}
	return errChanging
}

// takeListings gives each guest its state, its size and any migration that is
// under way, and each node its maintenance mode.
func (p *Platform) takeListings(ctx context.Context, s *survey) error {
	manager, err := p.readManager(ctx)
	if err != nil {
		return err
	}
	byID := map[int]*guest{}
	for _, g := range s.guests {
		byID[g.id] = g
	}
	for _, n := range s.nodes {
		if !n.reachable() {
			continue
		}
		if manager.Nodes[n.Name].Mode == "maintenance" {
			n.State = cluster.Maintenance
		}
		for _, l := range n.listed {
			byID[int(l.ID)].take(l)
		}
	}
	for _, g := range s.guests {
		if service := manager.Status.Services[g.sid()]; service.moving() {
			s.setMove(g, string(service.Node), string(service.Target))
		}
	}
	for _, n := range s.nodes {
		for id, target := range n.moves {
			if g := byID[id]; g != nil {
				s.setMove(g, n.Name, target)
			}
		}
	}
	return nil
}

func (g *guest) take(l listedGuest) {
	g.Name, g.template, g.lock = string(l.Name), bool(l.Template), l.Lock
	g.Size = cluster.Size{CPU: l.CPUs.whole(), Mem: l.MaxMem.whole()}
	g.State, g.Paused = cluster.Running, l.running() && cmp.Or(l.Machine, "running") != "running"
	if !l.running() {
		g.State, g.Usage = cluster.Stopped, nil
	}
}

// setMove shows a guest on its source until the migration is over, though it is
// listed on the target some time before. A container is stopped for that while.
func (s *survey) setMove(g *guest, from, to string) {
	if g.kind == lxc {
		g.State = cluster.Running
	}
	switch {
	case !g.running():
	case !s.partial && (s.nodeNamed[from] == nil || s.nodeNamed[to] == nil):
		g.pin("it is migrating to %s, which is not in this cluster", to)
	case from != to:
		g.Node, g.MovingTo = from, to
	}
}
