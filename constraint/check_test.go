package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

type checkCase struct {
	rule    constraint.Constraint
	actions actions
	want    string // what Check says; empty if the rule holds
}

func runChecks(t *testing.T, cases map[string]checkCase) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			inst := constraint.Instance{Model: cluster(t), Constraints: rules{test.rule}}
			require.NoError(t, inst.Validate())
			timeline, err := inst.Timeline(&plan.Plan{Actions: test.actions})
			require.NoError(t, err)
			requireError(t, test.want, test.rule.Check(timeline))
		})
	}
}

// Plans in which a takes the place of b, as b leaves or once it has.
func overtake() actions { return actions{migrate(a, n0, n1, 0), migrate(b, n1, n3, 0)} }
func follow() actions   { return actions{migrate(a, n0, n1, 1), migrate(b, n1, n3, 0)} }

func stopOver() actions { return actions{migrate(a, n0, n3, 0), migrate(a, n3, n1, 2)} }

func TestStatesAndDomains(t *testing.T) {
	runChecks(t, map[string]checkCase{
		"running":                     {constraint.Running(idle), actions{act(plan.BootVM, idle, n3, 0)}, ""},
		"not running":                 {constraint.Running(idle), nil, "idle is ready at the end"},
		"a copy keeps running":        {constraint.Running(a), recreate(), ""},
		"a missing VM is killed":      {constraint.Killed(77), nil, ""},
		"a copy is not killed":        {constraint.Killed(fresh), recreate(), "vm#5 is running at the end"},
		"not sleeping":                {constraint.Sleeping(a), nil, "a is running at the end"},
		"offline":                     {constraint.Offline(n3), actions{act(plan.ShutdownNode, 0, n3, 0)}, ""},
		"not online":                  {constraint.Online(off), nil, "off is offline at the end"},
		"ban repaired":                {constraint.Ban(a, n0), stopOver(), ""},
		"ban ignored":                 {constraint.Ban(a, n0), nil, "a is on n0 at the end"},
		"ban binds a stop-over":       {constraint.Ban(a, n3), stopOver(), "a is on n3 at 0 s"},
		"continuous ban":              {constraint.Continuous(constraint.Ban(a, n0)), stopOver(), "a is on n0 at the start"},
		"ban leaves a sleeper":        {constraint.Ban(asleep, n2), nil, ""},
		"fence":                       {constraint.Fence(a, n1, n3), stopOver(), ""},
		"fence binds a stop-over":     {constraint.Fence(a, n1), stopOver(), "a is on n3 at 0 s"},
		"empty fence, stopped":        {constraint.Fence(a), actions{act(plan.ShutdownVM, a, n0, 0)}, ""},
		"root sees a copy":            {constraint.Root(a), recreate(), "a moves to n3 at 1 s"},
		"root may resume away":        {constraint.Root(asleep), actions{wake(n3)}, ""},
		"quarantine, resume in place": {constraint.Quarantine(n2), actions{wake(n2)}, ""},
		"quarantine, resume away":     {constraint.Quarantine(n2), actions{wake(n3)}, "asleep is on n3 at 0 s"},
		"quarantine, passing through": {constraint.Quarantine(n3), stopOver(), "a is on n3 at 0 s"},
	})
}

func TestApart(t *testing.T) {
	join := actions{migrate(a, n0, n1, 0)}
	runChecks(t, map[string]checkCase{
		"spread, in turn":          {constraint.Spread(a, b), follow(), ""},
		"spread, at once":          {constraint.Spread(a, b), overtake(), "b and a are both on n1 at 0 s"},
		"discrete spread, at once": {constraint.Discrete(constraint.Spread(a, b)), overtake(), ""},
		"discrete spread":          {constraint.Discrete(constraint.Spread(a, b)), join, "b and a are both on n1 at the end"},
		"spread, peer stopping": {constraint.Spread(a, b),
			append(actions{act(plan.ShutdownVM, b, n1, 0)}, join...), "b and a are both on n1 at 0 s"},
		"spread, original stopping": {constraint.Spread(a, b),
			append(recreate(), migrate(b, n1, n0, 2)), "a and b are both on n0 at 2 s"},
		"spread leaves a sleeper":   {constraint.Spread(c, asleep), nil, ""},
		"empty spread":              {constraint.Spread(), join, ""},
		"lonely, with a fellow":     {constraint.Continuous(constraint.Lonely(a, b)), join, ""},
		"lonely, with a stranger":   {constraint.Lonely(a), join, "b and a are both on n1 at the end"},
		"lonely, at once":           {constraint.Lonely(b), overtake(), ""},
		"continuous lonely":         {constraint.Continuous(constraint.Lonely(b)), overtake(), "b and a are both on n1 at 0 s"},
		"split leaves others free":  {constraint.Split(vms{a}, vms{c}), join, ""},
		"split":                     {constraint.Split(vms{a, c}, vms{b}), join, "b and a are both on n1 at the end"},
		"continuous split, in turn": {constraint.Continuous(constraint.Split(vms{a}, vms{b})), follow(), ""},
		"across, inside a part":     {constraint.SpreadAcross(vms{a, b}, 1, nodes{n0}, nodes{n1, n3}), follow()[1:], ""},
		"across, in turn":           {constraint.SpreadAcross(vms{a, b}, 1, nodes{n0}, nodes{n1, n2}), follow(), ""},
		"across, outside the parts": {constraint.SpreadAcross(vms{a, b}, 1, nodes{n2}), join, ""},
		"across, at once": {constraint.SpreadAcross(vms{a, b}, 1, nodes{n1, n2}),
			overtake(), "{n1, n2} runs 2 of the VMs at 0 s"},
		"discrete across": {constraint.Discrete(constraint.SpreadAcross(vms{a, b}, 1, nodes{n1, n3})),
			follow(), "{n1, n3} runs 2 of the VMs at the end"},
	})
}

func TestTogether(t *testing.T) {
	join, halves := actions{migrate(a, n0, n1, 0)}, [][]model.Node{{n0, n1}, {n2, n3}}
	runChecks(t, map[string]checkCase{
		"gather":                   {constraint.Gather(a, b), join, ""},
		"not gathered":             {constraint.Gather(a, b), nil, "a is on n0 at the end, but b is on n1 at the end"},
		"continuous gather, alone": {constraint.Continuous(constraint.Gather(a, idle)), join, ""},
		"continuous gather": {constraint.Continuous(constraint.Gather(a, idle)),
			append(actions{act(plan.BootVM, idle, n1, 5)}, join...), "a is on n0 at the start, but a is on n1 at 0 s"},
		"among":                {constraint.Among(vms{a, b}, halves...), nil, ""},
		"among, a later part":  {constraint.Among(vms{b, c}, nodes{n0, n1}, nodes{n1, n2}), nil, ""},
		"among, nobody runs":   {constraint.Among(vms{idle}), nil, ""},
		"among, outside":       {constraint.Among(vms{a}, nodes{n1}), nil, "a is on n0 at the end, outside every part"},
		"among, changing part": {constraint.Among(vms{a}, halves...), stopOver()[:1], ""},
		"continuous among": {constraint.Continuous(constraint.Among(vms{a}, halves...)),
			stopOver(), "no part holds them all: a is on n0 at the start, and a is on n3 at 0 s"},
		"splitAmong": {constraint.SplitAmong([]vms{{a, b}, {c}, {idle}, {asleep}}, halves), nil, ""},
		"splitAmong, sharing": {constraint.SplitAmong([]vms{{a}, {b}}, halves),
			nil, "two groups use the same part: a is on n0 at the end, and b is on n1 at the end"},
		"splitAmong, astride": {constraint.SplitAmong([]vms{{a, c}}, halves),
			nil, "no part holds them all: a is on n0 at the end, and c is on n2 at the end"},
	})
}

func TestAmounts(t *testing.T) {
	swapNodes := actions{act(plan.BootNode, 0, off, 0), act(plan.ShutdownNode, 0, n3, 0)}
	runChecks(t, map[string]checkCase{
		"preserve":               {constraint.Preserve(a, "mem", 3), actions{allocate(a, n0, 3, 0)}, ""},
		"preserve ignored":       {constraint.Preserve(a, "mem", 3), nil, "a has 2 of mem at the end"},
		"preserve, not running":  {constraint.Preserve(idle, "mem", 3), nil, ""},
		"overbook":               {constraint.Overbook(n0, "mem", 1.6), actions{allocate(a, n0, 6, 0)}, ""},
		"overbook rounds down":   {constraint.Overbook(n0, "mem", 1.6), actions{allocate(a, n0, 7, 0)}, "n0 holds 7 of mem at 0 s, and has room for 6"},
		"resourceCapacity":       {constraint.ResourceCapacity("mem", 4, n0, n1), stopOver(), ""},
		"resourceCapacity, over": {constraint.ResourceCapacity("mem", 3, n0, n1), nil, "4 of mem is in use at the end"},
		"a move inside counts twice": {constraint.Continuous(constraint.ResourceCapacity("mem", 2, n0, n3)),
			stopOver(), "4 of mem is in use at 0 s"},
		"runningCapacity":       {constraint.RunningCapacity(1, n2, n3), stopOver(), ""},
		"runningCapacity, over": {constraint.RunningCapacity(1, n1), stopOver(), "the number of running VMs is 2 at the end"},
		"maxOnline":             {constraint.MaxOnline(1, n3, off), swapNodes, ""},
		"continuous maxOnline":  {constraint.Continuous(constraint.MaxOnline(1, n3, off)), swapNodes, "the number of powered nodes is 2 at 0 s"},
		"concurrent, in turn":   {constraint.ConcurrentMigrations(1, 1), follow(), ""},
		"concurrent, a copy":    {constraint.ConcurrentMigrations(0, 0), recreate(), ""},
		"concurrent, in all":    {constraint.ConcurrentMigrations(constraint.NoLimit, 1), overtake(), "the number of migrations is 2 at 0 s"},
		"concurrent, per node": {constraint.ConcurrentMigrations(1, constraint.NoLimit),
			overtake(), "the number of migrations from or to n1 is 2 at 0 s"},
		"budget":              {constraint.MigrationBudget(1), recreate(), ""},
		"budget, a stop-over": {constraint.MigrationBudget(1), stopOver(), "the number of moves is 2"},
	})
}

func TestTiming(t *testing.T) {
	changes := actions{act(plan.BootVM, idle, n3, 0), act(plan.KillVM, asleep, n2, 1), migrate(a, n0, n1, 0)}
	runChecks(t, map[string]checkCase{
		"seq skips moves":       {constraint.Seq(idle, a, b, asleep), changes, ""},
		"seq, reversed":         {constraint.Seq(asleep, idle), changes, "idle starts at 0 s, before asleep is done at 2 s"},
		"precedence":            {constraint.Precedence(b, a), follow(), ""},
		"precedence, one stays": {constraint.Precedence(a, c), follow(), ""},
		"precedence, reversed":  {constraint.Precedence(a, b), follow(), "b starts at 0 s, before a is done at 2 s"},
		"serialize":             {constraint.Serialize(a, b, c), follow(), ""},
		"serialize, at once":    {constraint.Serialize(a, b), overtake(), "b starts at 0 s, before a is done at 1 s"},
		"serialize, forging":    {constraint.Serialize(a, b), append(recreate(), migrate(b, n1, n2, 0)), ""},
		"noDelay":               {constraint.NoDelay(a), stopOver(), ""},
		"noDelay, allocation":   {constraint.NoDelay(a), actions{allocate(a, n0, 3, 7)}, ""},
		"noDelay, a copy":       {constraint.NoDelay(a), recreate(), "a starts at 1 s"},
		"sync":                  {constraint.Sync(a, b, c), overtake(), ""},
		"sync, second leg":      {constraint.Sync(a, c), append(stopOver(), migrate(c, n2, n0, 2)), ""},
		"sync, apart":           {constraint.Sync(a, b), follow(), "a switches over at 2 s, but b at 1 s"},
		"deadline":              {constraint.Deadline(a, "+00:00:03"), stopOver(), ""},
		"deadline, no move":     {constraint.Deadline(idle, "+00:00:00"), changes, ""},
		"deadline, missed":      {constraint.Deadline(a, "+00:00:02"), stopOver(), "a arrives at 3 s, and is due at 2 s"},
		"deadline, no clock":    {constraint.Deadline(a, "12:00:00"), stopOver(), `"12:00:00" is a time of day, so Instance.Now must be set`},
	})
}
