package proxmox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/reseat-go/reseat/cluster"
)

// resource is a row of /cluster/resources. Where a guest is, is up to date. Its
// status, size and usage come from statistics, which are up to ten seconds old, or absent.
type resource struct {
	Type    string `json:"type"`
	Node    text   `json:"node"`
	Status  string `json:"status"`
	HAState string `json:"hastate"`
	Arch    string `json:"host-arch"`

	MaxCPU number `json:"maxcpu"`
	MaxMem number `json:"maxmem"`

	ID       number `json:"vmid"`
	Name     text   `json:"name"`
	Template flag   `json:"template"`
	Lock     string `json:"lock"`
	Tags     text   `json:"tags"`
	Pool     text   `json:"pool"`
	CPU      number `json:"cpu"` // the share of MaxCPU in use
	Mem      number `json:"mem"`
	MemHost  number `json:"memhost"`

	Storage text   `json:"storage"`
	Plugin  string `json:"plugintype"`
	Shared  flag   `json:"shared"`
	Disk    number `json:"disk"`
	MaxDisk number `json:"maxdisk"`
}

func (r resource) isGuest() bool { return r.Type == qemu || r.Type == lxc }

func (r resource) node() *node {
	n := &node{arch: cmp.Or(r.Arch, "x86_64")}
	n.Name, n.Capacity = string(r.Node), cluster.Size{CPU: r.MaxCPU.whole(), Mem: r.MaxMem.whole()}
	switch {
	case r.Status != "online":
		n.lose("its status is " + cmp.Or(r.Status, "unknown"))
	case r.HAState == "maintenance":
		n.State = cluster.Maintenance
	}
	return n
}

func (r resource) guest() *guest {
	g := &guest{ref: ref{r.Type, int(r.ID)}, template: bool(r.Template), lock: r.Lock, tags: r.Tags.list(), pool: string(r.Pool)}
	g.Name, g.Node = string(r.Name), string(r.Node)
	g.Size = cluster.Size{CPU: r.MaxCPU.whole(), Mem: r.MaxMem.whole()}
	g.haState = r.HAState
	switch r.Status {
	case "stopped":
		g.State = cluster.Stopped
	case "running":
		// What the host has handed out counts, and not what the guest says that it uses.
		g.Usage = map[string]float64{
			cluster.CPU: roundCores(float64(r.CPU * r.MaxCPU)),
			cluster.Mem: float64(roundUpToMiB(cmp.Or(r.MemHost, r.Mem).whole())),
		}
	}
	return g
}

// ReadResources returns the cluster in the output of
//
//	pvesh get /cluster/resources --output-format json
//
// That tells nothing of HA rules, disks or devices, which [Platform.Read] heeds.
func ReadResources(r io.Reader, restartContainers bool) (*cluster.Cluster, error) {
	var content json.RawMessage
	decoder := json.NewDecoder(r)
	if err := decoder.Decode(&content); err != nil {
		return nil, fmt.Errorf("the JSON is cut short or malformed: %w", err)
	}
	if decoder.More() {
		return nil, errors.New("something follows the JSON: give the output of one command")
	}
	var envelope struct {
		Data json.RawMessage `json:"data"`
	}
	if json.Unmarshal(content, &envelope) == nil && envelope.Data != nil {
		content = envelope.Data // as the API itself answers
	}
	var resources []resource
	if err := json.Unmarshal(content, &resources); err != nil {
		return nil, fmt.Errorf("this is not the list that `pvesh get /cluster/resources --output-format json` writes: %w", err)
	}

	s := newSurvey(resources, Settings{RestartContainers: restartContainers})
	if err := s.checkListing(); err != nil {
		return nil, err
	}
	s.quorum = len(s.nodes)/2 + 1
	s.note("HA rules, local disks and devices are not in this list, so a plan may move a guest that they bind. A live source reads them.")
	return s.cluster(), nil
}

// checkListing refuses a list that was filtered, by its type or by a lack of rights.
func (s *survey) checkListing() error {
	if len(s.nodes) == 0 {
		return errors.New("the list has no node: run `pvesh get /cluster/resources --output-format json`, without --type")
	}
	for _, n := range s.nodes {
		if n.reachable() && (n.Capacity.CPU == 0 || n.Capacity.Mem == 0) {
			return fmt.Errorf("node %s has no maxcpu or no maxmem: whoever made the list lacks Sys.Audit, and may not see every guest", n.Name)
		}
	}
	seen := map[int]bool{}
	for _, g := range s.guests {
		switch {
		case g.id == 0 || seen[g.id]:
			return fmt.Errorf("the vmid of guest %q is missing, or is not its own", g.Name)
		case s.nodeNamed[g.Node] == nil:
			return fmt.Errorf("guest %d is on node %q, which the list lacks", g.id, g.Node)
		}
		seen[g.id] = true
	}
	return nil
}
