package report_test

import (
	"log"
	"os"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
)

func ExampleReport_WriteText() {
	m := model.New()
	old, spare := m.AddNode(), m.AddNode()
	web := m.AddRunningVM(old)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.MigrateVM, Start: 0, End: 4, VM: web, From: old, To: spare},
		{Kind: plan.ShutdownNode, Start: 4, End: 6, Node: old},
	}}

	r := report.Report{Plan: p, Cost: constraint.Cost{10}, Bound: constraint.Cost{10}}
	// report.StyleOf(os.Stdout) would choose the style.
	if err := r.WriteText(os.Stdout, report.Style{Width: 80}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 actions in 6 s, cost 10, optimal
	//
	// 0                    6 s
	// ━━━━━━━━━━━━━━━━········  0-4 migrate vm#0 from node#0 to node#1
	// ················━━━━━━━━  4-6 shut down node#0
}
