package report

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// pageData is a plan as the page's script reads it. Its parts refer to each other by
// their places in its lists, and a pair of values is before and after the plan. Its texts
// are printable, since a browser would obey a character that hides or reverses what follows.
type pageData struct {
	Length     int            `json:"length"`
	Ordered    bool           `json:"ordered"` // the plan has its own dependencies
	Asked      []string       `json:"asked,omitempty"`
	Changes    []string       `json:"changes,omitempty"`
	Unresolved []string       `json:"unresolved,omitempty"`
	Resources  []pageResource `json:"resources,omitempty"`
	Nodes      []pageNode     `json:"nodes,omitempty"`
	VMs        []pageVM       `json:"vms,omitempty"`
	Actions    []pageAction   `json:"actions,omitempty"`
	Waves      []pageWave     `json:"waves,omitempty"`
	Chain      []chainLink    `json:"chain,omitempty"`
}

// nowhere is the place of no node, and of no VM.
const nowhere = -1

type pageResource struct {
	Name     string  `json:"name"`
	Scale    float64 `json:"scale"`
	Bytes    bool    `json:"bytes,omitzero"`
	Measured bool    `json:"measured,omitzero"`
}

type pageNode struct {
	Name    string     `json:"name"`
	Note    string     `json:"note,omitempty"`
	Online  [2]bool    `json:"online"`
	Running [2]int     `json:"running"`
	Loads   []pageLoad `json:"loads,omitempty"`
}

type pageLoad struct {
	Used     [2]int64 `json:"used"`
	Capacity int64    `json:"capacity"`
	// Peak is the most that an action raises the load to, and PeakTime when.
	Peak     int64 `json:"peak,omitzero"`
	PeakTime int   `json:"peakTime,omitzero"`
}

type pageVM struct {
	Name string `json:"name"`
	// Copy is the name that it ends with, if it is re-instantiated.
	Copy     string    `json:"copy,omitempty"`
	Hosts    [2]int    `json:"hosts"`
	States   [2]string `json:"states,omitzero"` // unless it runs both before and after
	Size     []int64   `json:"size,omitempty"`
	Restarts bool      `json:"restarts,omitzero"`
	Disk     int64     `json:"disk,omitzero"`
}

type pageAction struct {
	Text     string `json:"text"`
	Why      string `json:"why,omitempty"`
	Kind     string `json:"kind"`
	Family   family `json:"family"`
	UnderWay bool   `json:"underWay,omitzero"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
	VM       int    `json:"vm"`
	Nodes    []int  `json:"nodes,omitempty"` // of two, the source is first
	Waits    []int  `json:"waits,omitempty"`
}

// pageWave is a plan.Wave.
type pageWave struct {
	First       int `json:"first"`
	Maintenance int `json:"maintenance"`
	End         int `json:"end"`
	Start       int `json:"start"`
}

// A playback is a plan that has been played through.
type playback struct {
	Report
	before, after *model.Model
	resources     []*view.Resource
	// timeline has every action but the maintenances, which change no load. played has the
	// index in the plan of each of its actions.
	timeline *plan.Timeline
	played   []int

	nodePlaces model.Table[model.Node, int]
	vmPlaces   model.Table[model.VM, int]
}

func (r Report) play() (_ *playback, err error) {
	p := &playback{Report: r, before: r.Plan.Origin, resources: model.ViewsOf[*view.Resource](r.Plan.Origin)}
	for i, a := range r.Plan.Actions {
		if a.Kind != plan.MaintainNode {
			p.played = append(p.played, i)
		}
	}
	p.timeline, err = constraint.Instance{Model: p.before, Constraints: r.Constraints}.Timeline(r.Plan.Only(p.played))
	if err != nil {
		return nil, err
	}
	p.after, err = r.Plan.Result()
	return p, err
}

func (r Report) pageData() (pageData, error) {
	p, err := r.play()
	if err != nil {
		return pageData{}, err
	}
	data := pageData{
		Length: r.Plan.Length(), Ordered: r.Plan.Dependencies != nil,
		Asked: printableLines(r.Asked), Changes: printableLines(r.Changes), Unresolved: printableLines(r.Unresolved),
	}
	for _, resource := range p.resources {
		name, unit := printable.Line(resource.Name()), r.Units[resource.Name()]
		data.Resources = append(data.Resources, pageResource{name, cmp.Or(unit.Scale, 1), unit.Bytes, resource.Measured()})
	}
	if r.Plan.Maintains() {
		for _, w := range r.Plan.Waves() {
			data.Waves = append(data.Waves, pageWave(w))
		}
	}
	data.Nodes = p.nodes()
	data.VMs = p.vms()
	data.Actions = p.actions()
	data.Chain = p.chain(data.Actions)
	return data, nil
}

func printableLines(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, printable.Line(text))
	}
	return lines
}

// nodes also gives each node its place.
func (p *playback) nodes() (nodes []pageNode) {
	for n, online := range p.before.Nodes() {
		p.nodePlaces.Set(n, len(nodes))
		name := p.before.NodeName(n)
		node := pageNode{Name: printable.Line(name), Note: printable.Line(p.Nodes[name].State), Online: [2]bool{online, p.after.Online(n)}}
		for stay := range p.timeline.StaysOn(n) {
			if stay.From == plan.Before {
				node.Running[0]++
			}
			if stay.Until == plan.Forever {
				node.Running[1]++
			}
		}
		for _, resource := range p.resources {
			load := p.load(resource, n)
			if load.Capacity == 0 && p.Nodes[name].Unreachable {
				load = pageLoad{}
			}
			node.Loads = append(node.Loads, load)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (p *playback) load(resource *view.Resource, n model.Node) pageLoad {
	level := p.timeline.Load(resource.Name(), n)
	load := pageLoad{Used: [2]int64{level.Initial, level.Final()}, Capacity: p.timeline.Capacity(resource.Name(), n)}
	used := level.Initial
	for _, change := range level.Changes() {
		used += change.Amount
		if change.Amount > 0 && used > load.Peak {
			load.Peak, load.PeakTime = used, change.Time
		}
	}
	return load
}

// vms has those of the origin and those that the plan creates, and gives each its place.
func (p *playback) vms() (vms []pageVM) {
	add := func(id model.VM) {
		p.vmPlaces.Set(id, len(vms))
		name, first, last := p.before.VMName(id), p.before.Placement(id), p.timeline.Final(id)
		vm := pageVM{Name: printable.Line(name), Hosts: [2]int{p.placeOf(first.Host), p.placeOf(last.Host)}}
		if first.State != model.Running || last.State != model.Running {
			vm.States = [2]string{first.State.String(), last.State.String()}
		}
		if successor := p.timeline.Successor(id); successor != id {
			vm.Copy = printable.Line(p.before.VMName(successor))
		}
		for _, resource := range p.resources {
			vm.Size = append(vm.Size, resource.Consumption(id))
		}
		vm.Restarts, vm.Disk = p.VMs[name].Restarts, p.VMs[name].LocalDisk
		vms = append(vms, vm)
	}
	for id := range p.before.VMs() {
		add(id)
	}
	for id := range p.timeline.Touched() {
		if p.before.State(id) == model.Killed {
			add(id)
		}
	}
	return vms
}

func (p *playback) placeOf(n model.Node) int {
	if place, known := p.nodePlaces.Get(n); known {
		return place
	}
	return nowhere
}

func (p *playback) actions() []pageAction {
	actions := make([]pageAction, len(p.Plan.Actions))
	waits := p.waits()
	for i := range actions {
		a := &p.Plan.Actions[i]
		noun, f := describeKind(a.Kind)
		actions[i] = pageAction{
			Text: printable.Line(a.Describe(p.before)), Why: printable.Line(p.Plan.Why(i)), Kind: noun, Family: f, UnderWay: a.UnderWay,
			Start: a.Start, End: a.End, VM: nowhere, Nodes: p.nodesOf(a), Waits: waits[i],
		}
	}
	for k, i := range p.played {
		if vm, ok := p.timeline.Subject(k); ok {
			actions[i].VM = p.vmPlaces.At(vm)
		}
	}
	return actions
}

func (p *playback) nodesOf(a *plan.Action) (places []int) {
	nodes := []model.Node{a.Node}
	switch a.Kind {
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		nodes = slices.Compact([]model.Node{a.From, a.To})
	case plan.ForgeVM:
		nodes = nil
	default:
	}
	for _, n := range nodes {
		if place := p.placeOf(n); place != nowhere {
			places = append(places, place)
		}
	}
	return places
}

// waits returns what each action waits for. That the parts of a roll wait for each
// other as a whole is left out: it would be a wait for each pair of their actions.
func (p *playback) waits() [][]int {
	waits := make([][]int, len(p.Plan.Actions))
	copy(waits, p.Plan.Dependencies)
	if p.Plan.Dependencies == nil {
		for k, awaited := range plan.NewOrderings(p.timeline).Dependencies() {
			for _, j := range awaited {
				waits[p.played[k]] = append(waits[p.played[k]], p.played[j])
			}
		}
	}
	for _, w := range p.Plan.Waves() {
		for i := w.First; i < w.Maintenance; i++ {
			waits[i] = slices.DeleteFunc(slices.Clone(waits[i]), func(j int) bool { return j < w.First })
		}
		clear(waits[w.Maintenance:w.End])
	}
	return waits
}
