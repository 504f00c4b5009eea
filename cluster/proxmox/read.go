package proxmox

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/reseat-go/reseat/cluster"
)

// Read implements [cluster.Platform]. It makes about a dozen requests, four more
// for each node, and one or two for each running guest.
func (p *Platform) Read(ctx context.Context, nodes ...string) (*cluster.Cluster, error) {
	if len(nodes) > 0 {
		return p.readSome(ctx, nodes)
	}
	return p.readAll(ctx)
}

func (p *Platform) readAll(ctx context.Context) (*cluster.Cluster, error) {
	if err := p.checkRights(ctx); err != nil {
		return nil, err
	}
	quorum, err := p.readQuorum(ctx)
	if err != nil {
		return nil, err
	}
	var resources []resource
	if err := p.api.get(ctx, "/cluster/resources", &resources); err != nil {
		return nil, err
	}
	s := newSurvey(resources, p.settings)
	s.quorum = quorum
	if err := s.checkListing(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context, *survey) error{p.readHosts, p.readGuests, p.readHA, p.readReplicas, p.readMappings, p.readConfigs} {
		if err := step(ctx, s); err != nil {
			return nil, err
		}
	}
	c := s.cluster()

	names := map[int]string{}
	for _, g := range s.guests {
		names[g.id] = g.Name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.names = names
	return c, nil
}

// readSome asks only the nodes named. Whether a guest shares its name is known from the last whole reading.
func (p *Platform) readSome(ctx context.Context, wanted []string) (*cluster.Cluster, error) {
	p.mu.Lock()
	names := p.names
	p.mu.Unlock()
	if names == nil {
		return p.readAll(ctx)
	}
	if err := p.checkRights(ctx); err != nil {
		return nil, err
	}
	s := &survey{partial: true, nodeNamed: map[string]*node{}}
	for _, name := range wanted {
		if s.nodeNamed[name] == nil {
			s.nodeNamed[name] = &node{Node: cluster.Node{Name: name}}
			s.nodes = append(s.nodes, s.nodeNamed[name])
		}
	}
	if err := p.listSome(ctx, s); err != nil {
		return nil, err
	}
	s.dropTemplates()
	c := &cluster.Cluster{}
	for _, n := range s.nodes {
		c.Nodes = append(c.Nodes, n.Node)
	}
	for _, g := range s.guests {
		if names[g.id] == "" {
			g.Name = qualifiedName(g.Name, g.id)
		} else {
			g.Name = names[g.id]
		}
		g.ID = g.sid()
		c.VMs = append(c.VMs, g.VM)
	}
	return c, nil
}

// readQuorum returns how many nodes have a majority of the votes, whichever they are.
// A quorum device only ever lowers that.
func (p *Platform) readQuorum(ctx context.Context) (int, error) {
	var rows []struct {
		Type    string `json:"type"`
		Quorate flag   `json:"quorate"`
	}
	if err := p.api.get(ctx, "/cluster/status", &rows); err != nil {
		return 0, err
	}
	for _, row := range rows {
		if row.Type == "cluster" && !row.Quorate {
			return 0, errors.New("the node has no quorum, so what it says of the cluster may be out of date, and nothing can migrate")
		}
	}
	var members []struct {
		Votes *number `json:"quorum_votes"`
	}
	if err := p.api.get(ctx, "/cluster/config/nodes", &members); err != nil {
		return 0, err
	}
	votes, total := make([]int64, len(members)), int64(0)
	for i, member := range members {
		votes[i] = 1
		if member.Votes != nil {
			votes[i] = member.Votes.whole()
		}
		total += votes[i]
	}
	slices.Sort(votes)
	held := int64(0)
	for i, v := range votes {
		if held += v; 2*held > total {
			return i + 1, nil
		}
	}
	return 1, nil // a node on its own
}

// askNodes calls ask for each reachable node, and marks those that do not answer.
func askNodes(ctx context.Context, nodes []*node, ask func(context.Context, *node) error) error {
	return each(ctx, nodes, func(ctx context.Context, n *node) error {
		if !n.reachable() {
			return nil
		}
		err := ask(ctx, n)
		if isLocal(err) {
			n.lose(err.Error())
			return nil
		}
		return err
	})
}

func (p *Platform) readHosts(ctx context.Context, s *survey) error {
	return askNodes(ctx, s.nodes, func(ctx context.Context, n *node) error {
		status, err := p.readHost(ctx, n.Name)
		n.cpuModel, n.release = status.CPU.Model, status.release()
		return err
	})
}

func (p *Platform) readReplicas(ctx context.Context, s *survey) error {
	var jobs []struct {
		Guest  number `json:"guest"`
		Target text   `json:"target"`
	}
	err := p.api.get(ctx, "/cluster/replication", &jobs)
	s.replicas = map[int][]string{}
	for _, job := range jobs {
		s.replicas[int(job.Guest)] = append(s.replicas[int(job.Guest)], string(job.Target))
	}
	return err
}

func (p *Platform) readMappings(ctx context.Context, s *survey) error {
	err := p.api.get(ctx, "/cluster/mapping/pci", &s.mappings)
	if statusOf(err) == http.StatusNotImplemented { // before release 8
		return nil
	}
	return err
}

func (p *Platform) readConfigs(ctx context.Context, s *survey) error {
	return each(ctx, s.guests, func(ctx context.Context, g *guest) error {
		if !g.running() || !s.nodeNamed[g.Node].reachable() {
			return nil
		}
		err := p.readConfig(ctx, s, g)
		if isLocal(err) {
			g.pin("its configuration cannot be read: %v", err)
			return nil
		}
		return err
	})
}

func (p *Platform) readConfig(ctx context.Context, s *survey, g *guest) error {
	// By default the API shows the changes that wait for a restart as if they were made.
	if err := p.api.get(ctx, g.path(g.Node)+"/config?current=1", &g.config); err != nil {
		return err
	}
	if !s.hasLocalVolume(g) {
		return nil
	}
	var snapshots []struct{}
	if err := p.api.get(ctx, g.path(g.Node)+"/snapshot", &snapshots); err != nil {
		return err
	}
	g.hasSnapshots = len(snapshots) > 1 // one stands for the present
	return nil
}
