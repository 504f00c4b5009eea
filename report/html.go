package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/data.js
	dataJS string
	//go:embed page/chart.js
	chartJS string
	//go:embed page/panel.js
	panelJS string
	//go:embed page/main.js
	mainJS string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageHTML)) })
)

// page is what the template shows. Its script draws Data, and only the rows in sight.
type page struct {
	Title, Warning, Cost, Gap string
	Legend                    []legendEntry
	Style                     template.CSS
	Script                    template.JS
	Data                      pageData
}

type legendEntry struct {
	Label  string
	Family family
}

type pageData struct {
	Length    int          `json:"length"`
	Ordered   bool         `json:"ordered"` // the plan has its own dependencies
	Resources []string     `json:"resources,omitempty"`
	Nodes     []pageNode   `json:"nodes,omitempty"`
	Actions   []pageAction `json:"actions,omitempty"`
}

// pageNode has pairs of values: before and after the plan.
type pageNode struct {
	Name    string     `json:"name"`
	Online  [2]bool    `json:"online"`
	Running [2]int     `json:"running"`
	Loads   []pageLoad `json:"loads,omitempty"`
	Staying []string   `json:"staying,omitempty"`
}

type pageLoad struct {
	Used     [2]int64 `json:"used"`
	Capacity int64    `json:"capacity"`
}

type pageAction struct {
	Text   string `json:"text"`
	Label  string `json:"label"` // on its bar
	Family family `json:"family"`
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Nodes  []int  `json:"nodes,omitempty"` // places in pageData.Nodes; of two, the source is first
	Waits  []int  `json:"waits,omitempty"`
}

// WriteHTML writes a page that needs no other file and no network: a Gantt chart by node,
// each node's load before and after, the plan's Dependencies, and a search by name.
// A plan with no Dependencies shows those that states and capacities impose.
// It fails if the plan's actions cannot be applied to its origin.
func (r Report) WriteHTML(w io.Writer) error {
	data, err := r.pageData()
	if err != nil {
		return err
	}
	p := page{
		Title: r.Title, Warning: r.Warning, Gap: r.gap(), Data: data,
		Style: template.CSS(pageCSS), Script: template.JS(dataJS + chartJS + panelJS + mainJS),
	}
	if r.Cost != nil {
		p.Cost = r.Legend.Describe(r.Cost)
	}
	for _, kind := range tallies(r.Plan) {
		p.Legend = append(p.Legend, legendEntry{kind.label, kind.family})
	}
	return pageTemplate().Execute(w, p)
}

func (r Report) pageData() (pageData, error) {
	before := r.Plan.Origin
	timeline, err := constraint.Instance{Model: before, Constraints: r.Constraints}.Timeline(r.Plan)
	if err != nil {
		return pageData{}, err
	}
	after, err := r.Plan.Result()
	if err != nil {
		return pageData{}, err
	}
	data := pageData{Length: r.Plan.Length(), Ordered: r.Plan.Dependencies != nil}
	for _, resource := range model.ViewsOf[*view.Resource](before) {
		data.Resources = append(data.Resources, resource.Name())
	}
	var places model.Table[model.Node, int]
	for n := range before.Nodes() {
		places.Set(n, len(data.Nodes))
		node := pageNode{Name: before.NodeName(n), Online: [2]bool{before.Online(n), after.Online(n)}}
		for _, resource := range data.Resources {
			node.Loads = append(node.Loads, pageLoad{Capacity: timeline.Capacity(resource, n)})
		}
		data.Nodes = append(data.Nodes, node)
	}
	for moment, m := range [...]*model.Model{before, after} {
		addGuests(data.Nodes, &places, m, moment)
	}
	for vm, placement := range before.VMs() {
		if place, hosted := places.Get(placement.Host); hosted && after.Host(vm) == placement.Host {
			data.Nodes[place].Staying = append(data.Nodes[place].Staying, before.VMName(vm))
		}
	}
	dependencies := r.Plan.Dependencies
	if dependencies == nil {
		dependencies = plan.NewOrderings(timeline).Dependencies()
	}
	for i := range r.Plan.Actions {
		action := describeAction(&r.Plan.Actions[i], before, &places)
		if i < len(dependencies) {
			action.Waits = dependencies[i]
		}
		data.Actions = append(data.Actions, action)
	}
	return data, nil
}

// addGuests counts the running VMs of m, and what they consume, as the nodes' load at a moment.
func addGuests(nodes []pageNode, places *model.Table[model.Node, int], m *model.Model, moment int) {
	resources := model.ViewsOf[*view.Resource](m)
	for vm, placement := range m.VMs() {
		if place, hosted := places.Get(placement.Host); hosted && placement.State == model.Running {
			nodes[place].Running[moment]++
			for i, resource := range resources {
				nodes[place].Loads[i].Used[moment] += resource.Consumption(vm)
			}
		}
	}
}

func describeAction(a *plan.Action, m *model.Model, places *model.Table[model.Node, int]) pageAction {
	noun, f := describeKind(a.Kind)
	action := pageAction{Text: a.Describe(m), Label: noun, Family: f, Start: a.Start, End: a.End}
	if !a.Kind.OnNode() {
		action.Label = m.VMName(a.VM)
	}
	nodes := []model.Node{a.Node}
	switch a.Kind {
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		nodes = slices.Compact([]model.Node{a.From, a.To})
	case plan.ForgeVM:
		nodes = nil
	default:
	}
	for _, n := range nodes {
		if place, known := places.Get(n); known {
			action.Nodes = append(action.Nodes, place)
		}
	}
	return action
}
