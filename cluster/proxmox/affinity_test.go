package proxmox

import (
	"testing"

	"github.com/stretchr/testify/assert"

	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

// managed returns a world of that many guests of HA, with those rules.
func managed(guests int, rules ...sim.Object) *sim.World {
	var all []*sim.Guest
	for range guests {
		all = append(all, &sim.Guest{HA: &sim.Service{}})
	}
	w := world(all...)
	w.Rules = rules
	return w
}

func affinity(name, sign, resources string) sim.Object {
	return sim.Object{"rule": name, "type": "resource-affinity", "affinity": sign, "resources": resources, "order": 1}
}

func onNodes(name, nodes, resources string, strict int) sim.Object {
	return sim.Object{"rule": name, "type": "node-affinity", "nodes": nodes, "resources": resources, "strict": strict}
}

func TestNodeAffinity(t *testing.T) {
	for name, test := range map[string]struct {
		nodes      string
		strict     int
		noFailback bool
		down       func(*sim.Node)
		want       []string
	}{
		"HA would undo a move":     {nodes: "a:2,b:1", want: []string{"fence g0 a: HA rule r, with failback"}},
		"equal priorities":         {nodes: "a,c", strict: 1, want: []string{"fence g0 a,c: HA rule r, with failback"}},
		"the best is offline":      {nodes: "a:1,b:2,c", down: func(n *sim.Node) { n.Offline = true }, want: []string{"fence g0 a: HA rule r, with failback"}},
		"the best is maintained":   {nodes: "a:1,b:2,c", down: func(n *sim.Node) { n.Maintenance = true }, want: []string{"fence g0 a: HA rule r, with failback"}},
		"none is up":               {nodes: "b", down: func(n *sim.Node) { n.Offline = true }},
		"none is up, strictly":     {nodes: "b", strict: 1, down: func(n *sim.Node) { n.Offline = true }, want: []string{"fence g0 b: HA rule r"}},
		"a mere preference":        {nodes: "a:2,b:1", noFailback: true, want: []string{"wish fence g0 a: HA rule r"}},
		"strict, with no failback": {nodes: "a:2,b:1,gone", strict: 1, noFailback: true, want: []string{"fence g0 a,b: HA rule r", "wish fence g0 a: HA rule r"}},
	} {
		w := managed(1, onNodes("r", test.nodes, "vm:100", test.strict))
		w.Guests[0].HA.NoFailback = test.noFailback
		if test.down != nil {
			test.down(w.Node("b"))
		}
		assert.Equal(t, test.want, rulesOf(read(t, w, Settings{})), name)
	}
}

func TestGroupsAreReadOnceInEitherRelease(t *testing.T) {
	for _, release8 := range []bool{true, false} {
		w := managed(3, onNodes("ha-group-db", "a,b", "vm:100", 1))
		w.Release8 = release8
		w.Groups = []sim.Object{{"group": "db", "nodes": "a,b", "restricted": 1, "nofailback": 1}, {"group": "web", "nodes": "a:1,c"}, {"group": "idle", "nodes": "c"}}
		w.Guests[0].HA.Group, w.Guests[1].HA.Group = "db", "web"
		assert.Equal(t, []string{"fence g0 a,b: HA group db", "fence g1 a: HA group web, with failback"}, rulesOf(read(t, w, Settings{})))
	}
}

func TestRulesThatAreNotInForceAreLeftOut(t *testing.T) {
	disabled, faulty := affinity("off", "negative", "vm:100,vm:101"), affinity("bad", "positive", "vm:100,vm:101")
	disabled["disable"], faulty["errors"] = 1, sim.Object{"resources": []string{"conflict"}}
	w := managed(3, disabled, faulty, affinity("on", "negative", "vm:100,vm:101,vm:102,vm:999"))
	w.Guests[2].HA.State = "ignored"
	c := read(t, w, Settings{})
	assert.Equal(t, []string{"spread g0,g1: HA rule on"}, rulesOf(c))
	assert.Equal(t, []string{"HA rule bad is left out: it has errors, so Proxmox does not apply it."}, c.Notes)
}

func TestCompanionsMergeAndInheritRules(t *testing.T) {
	w := managed(4,
		affinity("p1", "positive", "vm:100,vm:101"), affinity("p2", "positive", "vm:101,vm:102"),
		affinity("apart", "negative", "vm:100,vm:103"), onNodes("home", "a,b", "vm:102", 1))
	w.Guests[3].Node = "b"
	assert.Equal(t, []string{
		"spread g0,g3: HA rule apart", "spread g1,g3: HA rule apart", "spread g2,g3: HA rule apart",
		"fence g0,g1,g2 a,b: HA rule home, with failback",
		"gather g0,g1,g2: HA rule p1", "gather g0,g1,g2: HA rule p2",
	}, rulesOf(read(t, w, Settings{})))
}

func TestAStoppedRivalStillBarsItsNode(t *testing.T) {
	w := managed(2, affinity("apart", "negative", "vm:100,vm:101"))
	w.Guests[1].Node, w.Guests[1].Stopped, w.Guests[1].HA.State = "b", true, "stopped"
	assert.Equal(t, []string{"ban g0 b: HA rule apart"}, rulesOf(read(t, w, Settings{})))
}

func TestAGuestThatWouldDragAnotherIsPinned(t *testing.T) {
	w := managed(4, affinity("p", "positive", "vm:100,ct:101"), affinity("q", "positive", "vm:102,vm:103"))
	w.Guests[1].Container, w.Guests[3].Node = true, "b"
	pins := pinsOf(read(t, w, Settings{}))
	assert.Equal(t, "HA would move g1 with it, which is pinned", pins["g0"])
	assert.Equal(t, "HA is bringing it together with g3", pins["g2"])
	assert.Len(t, pins, 4)
}

func TestARuleOfAnUnknownKindPinsItsGuests(t *testing.T) {
	c := read(t, managed(2, sim.Object{"rule": "r", "type": "startup-order", "resources": "vm:100"}), Settings{})
	assert.Equal(t, map[string]string{"g0": "HA rule r is of a kind that reseat does not know"}, pinsOf(c))
}

func TestProxmoxsOwnBalancerKeepsItsGuests(t *testing.T) {
	w := world(&sim.Guest{HA: &sim.Service{}}, &sim.Guest{})
	w.AutoRebalance = true
	c := read(t, w, Settings{})
	assert.Equal(t, map[string]string{"g0": "HA rebalances it"}, pinsOf(c))
	assert.Contains(t, c.Notes[0], "ha-auto-rebalance")
}

func TestTagsOfProxLB(t *testing.T) {
	c := read(t, world(
		&sim.Guest{Tags: "plb_affinity_app;plb_anti_affinity_web"},
		&sim.Guest{Tags: "plb_affinity_app;plb_affinity_alone"},
		&sim.Guest{Tags: "plb_anti_affinity_web;plb_pin_b;plb_pin_a"},
		&sim.Guest{Tags: "plb_anti_affinity_web2;plb_pin_gone;my_plb_ignore"},
	), Settings{})
	assert.Equal(t, []string{
		"gather g0,g1: tag plb_affinity_app", "spread g0,g2: tag plb_anti_affinity_web", "fence g2 a,b: tag plb_pin_a or plb_pin_b",
	}, rulesOf(c))
	assert.Empty(t, pinsOf(c))
	assert.Equal(t, []string{"The tag plb_pin_gone of g3 is left out, since it names no node."}, c.Notes)
}
