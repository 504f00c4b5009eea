package cli_test

import (
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/internal/servertest"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// saveWithPlan saves an instance and a plan for it in dir.
func saveWithPlan(t *testing.T, dir string, inst constraint.Instance, actions []plan.Action) (instancePath, planPath string) {
	codecs, err := json.NewRegistry(service.Plugin().Codecs...)
	require.NoError(t, err)
	instancePath, planPath = filepath.Join(dir, "instance.json"), filepath.Join(dir, "plan.json")
	require.NoError(t, files.Write(instancePath, func(w io.Writer) error { return codecs.WriteInstance(w, inst) }))
	require.NoError(t, files.Write(planPath, func(w io.Writer) error {
		return codecs.WritePlan(w, &plan.Plan{Origin: inst.Model, Actions: actions})
	}))
	return instancePath, planPath
}

// applyIn saves an instance and a plan for it in dir, and runs reseat apply on them.
func applyIn(t *testing.T, dir string, inst constraint.Instance, actions []plan.Action, arguments ...string) (code int, output string) {
	instancePath, planPath := saveWithPlan(t, dir, inst, actions)
	var text strings.Builder
	code = cli.Run(t.Context(), append([]string{"apply", instancePath, planPath}, arguments...), nil, &text, &text, service.Plugin())
	return code, strings.ReplaceAll(text.String(), dir+"/", "")
}

func TestApplyKeepsTheBalancerInStepAcrossAFailure(t *testing.T) {
	withEachServer(t, func(t *testing.T, r lbRig) {
		shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 18080}
		m, v := model.New(), new(service.View)
		m.Attach(v)
		for i := range byte(4) {
			require.NoError(t, v.SetAddress(m.AddNode(), netip.AddrFrom4([4]byte{127, 0, 1, i})))
		}
		require.NoError(t, v.Serve(shop, m.AddRunningVM(0), m.AddRunningVM(1)))
		inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{service.InService(shop, 1)}}
		actions := []plan.Action{
			{Kind: plan.MigrateVM, VM: 0, From: 0, To: 2, End: 1},
			{Kind: plan.MigrateVM, VM: 1, From: 1, To: 3, Start: 1, End: 2},
		}
		config := filepath.Join(r.dir, "lb.conf")
		apply := func(ending string) (int, string) {
			// Each action notes the servers that the configuration has while it runs.
			script := `echo $(grep -o '127.0.1.[0-9]:' "$0") >> "$0.seen"; ` + ending
			return applyIn(t, r.dir, inst, actions, "--lb-format", string(r.format), "--lb-output", config,
				"--lb-bind", "127.0.0.1", "--lb-grace", "0", "--", "sh", "-c", script, config)
		}

		code, output := apply(`test $RESEAT_VM = 0`)
		require.Equal(t, 5, code, output)
		assert.Contains(t, r.file("lb.conf"), "127.0.1.1:", "the VM that failed to move is back")
		code, output = apply("true")
		require.Equal(t, 0, code, output)

		assert.Equal(t, "127.0.1.1:\n127.0.1.2:\n127.0.1.2:\n", r.file("lb.conf.seen"))
		assert.Equal(t, `resuming from plan.json.journal: 1 of 2 actions have finished
lb.conf: 0 added, 0 removed, no reload
[1/2] started  action 1: migrate vm#1 from node#1 to node#3
- http://shop.test:18080 at 127.0.1.1
lb.conf: 0 added, 1 removed, no reload
+ http://shop.test:18080 at 127.0.1.3
lb.conf: 1 added, 0 removed, no reload
[2/2] finished action 1: migrate vm#1 from node#1 to node#3
done: 2 of 2 actions have finished
`, output)
	})
}

func TestApplyCallsOffAnActionInItsGraceWhenAnotherFails(t *testing.T) {
	servertest.Require(t, provider.HAProxy)
	r := lbRig{dir: t.TempDir()}
	m, v := model.New(), new(service.View)
	m.Attach(v)
	for i := range byte(2) {
		require.NoError(t, v.SetAddress(m.AddNode(), netip.AddrFrom4([4]byte{127, 0, 1, i})))
	}
	require.NoError(t, v.Serve(balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 18080}, m.AddRunningVM(0)))
	config := filepath.Join(r.dir, "lb.conf")

	code, output := applyIn(t, r.dir, constraint.Instance{Model: m}, []plan.Action{
		{Kind: plan.MigrateVM, VM: 0, From: 0, To: 1, End: 1},
		{Kind: plan.MigrateVM, VM: m.AddRunningVM(0), From: 0, To: 1, End: 1},
	}, "--lb-format", "haproxy", "--lb-output", config, "--lb-bind", "127.0.0.1", "--lb-grace", "1m",
		"--", "sh", "-c", `while grep -q 127.0.1.0: "$0"; do sleep 0.01; done; false`, config)
	assert.Equal(t, 5, code, output)
	assert.Contains(t, output, "canceled action 0")
	assert.Contains(t, r.file("lb.conf"), "127.0.1.0:")
	assert.Equal(t, 1, strings.Count(r.file("plan.json.journal"), "started"))
}

func TestApplyLeavesAHalfDoneReinstantiationToTheNextSolve(t *testing.T) {
	m := model.New()
	from, to := m.AddNode(), m.AddNode()
	old := m.AddRunningVM(from)
	fresh := old + 1
	m.VMAttributes().Set(old, "clone", model.Bool(true))
	m.VMAttributes().Set(old, "template", model.String("web"))
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Ban(old, from)}}
	dir := t.TempDir()

	code, output := applyIn(t, dir, inst, []plan.Action{
		{Kind: plan.ForgeVM, VM: fresh, End: 1},
		{Kind: plan.BootVM, VM: fresh, Node: to, Start: 1, End: 2, Pre: []plan.Event{{Kind: plan.SubstituteEvent, VM: old, NewVM: fresh}}},
		{Kind: plan.ShutdownVM, VM: old, Node: from, Start: 2, End: 3},
	}, "--reached", filepath.Join(dir, "reached.json"), "--", "sh", "-c", `echo "replaces [$RESEAT_REPLACES]"; test $RESEAT_INDEX != 2`)
	require.Equal(t, 5, code, output)
	assert.Contains(t, output, "replaces [0]")

	reached, err := json.ReadInstance(strings.NewReader(lbRig{dir: dir}.file("reached.json")))
	require.NoError(t, err)
	assert.Equal(t, []model.Node{from, to}, []model.Node{reached.Model.Host(old), reached.Model.Host(fresh)})
	require.Len(t, reached.Constraints, 2)
	assert.Equal(t, constraint.Ban(fresh, from).Describe(m), reached.Constraints[0].Describe(m))
	assert.Equal(t, constraint.Ready(old), reached.Constraints[1])
}

func TestTheManualsDriverMovesAGuestForGood(t *testing.T) {
	manual, err := os.ReadFile("../docs/operators/apply.md")
	require.NoError(t, err)
	driver := regexp.MustCompile("(?s)#!/bin/sh.*?esac").Find(manual)
	m := model.New()
	from, to := m.AddNode(), m.AddNode()
	actions := []plan.Action{{Kind: plan.MigrateVM, VM: m.AddRunningVM(from), From: from, To: to, End: 1}}

	const failingVirsh = `virsh() { echo "$@"; false; }` + "\n"
	code, output := applyIn(t, t.TempDir(), constraint.Instance{Model: m}, actions, "--", "sh", "-c", failingVirsh+string(driver))
	assert.Equal(t, 5, code)
	assert.Contains(t, output,
		"-c qemu+ssh://node#0/system migrate --live --persistent --undefinesource --domain vm#0 --desturi qemu+ssh://node#1/system\n")
	assert.Contains(t, output, "its outcome is unknown")
}

func TestApplyStartsNoActionThatTheServerHasNotMadeWayFor(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		r, reload := startServer(t, format, site)
		shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 18080}
		m, v := model.New(), new(service.View)
		m.Attach(v)
		for i := range 2 {
			require.NoError(t, v.SetAddress(m.AddNode(), site.Host(i)))
		}
		require.NoError(t, v.Serve(shop, m.AddRunningVM(0)))
		requests := shopRequest("add", "") + shopRequest("add", site.Host(0).String())
		code, _, stderr := r.feed(requests, "--bind", site.Bind.String(), "--reload", reload)
		require.Zero(t, code, stderr)

		code, output := applyIn(t, r.dir, constraint.Instance{Model: m}, []plan.Action{{Kind: plan.MigrateVM, From: 0, To: 1, End: 1}},
			"--lb-format", string(format), "--lb-output", filepath.Join(r.dir, "lb.conf"), "--lb-bind", site.Bind.String(),
			"--lb-reload", "true", "--lb-confirm-timeout", "10ms", "--lb-grace", "0", "--", "echo", "migrating")
		assert.Equal(t, 5, code, output)
		assert.Contains(t, output, "taking it out of the load balancer: the server is not seen to use")
		assert.NotContains(t, output, "migrating")
		assert.NotContains(t, r.file("plan.json.journal"), "started")
	})
}
