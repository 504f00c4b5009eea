package simulator

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The steps of a migration, in requests since its task began.
const (
	stepLock    = 2 // before it, neither the lock nor the log shows the migration
	stepHalfway = 4 // where World.Held keeps it
	stepArrive  = 8 // the configuration moves to the target
	stepEnd     = 12
)

type task struct {
	upid, kind, node string
	guest            *Guest
	target           string
	log              []string
	step             int
	exit             string // "" while it runs
	restart, copies  bool
}

// Migrate starts a migration as an administrator would, and takes it halfway.
func (w *World) Migrate(id int, target string) {
	t := w.begin(w.Guest(id), target, true)
	for t.step < stepHalfway {
		w.advance(t)
	}
}

// Queue has the HA manager take up a migration, for which it has no worker yet.
func (w *World) Queue(id int, target string) { w.take(&command{guest: w.Guest(id), target: target}) }

// Forget has the HA manager give up what it has not begun.
func (w *World) Forget() {
	for _, c := range w.commands {
		*c.guest.HA = Service{}
	}
	w.commands = nil
}

// Begin starts a migration as an administrator would. Only its task shows it so far.
func (w *World) Begin(id int, target string) { w.begin(w.Guest(id), target, true) }

// Settle lets everything that is under way end, unless it is held.
func (w *World) Settle() {
	for range w.HADelay + w.WorkerDelay + 2*stepEnd {
		w.tick()
	}
}

func (s *Server) migrate(r *http.Request, g *Guest) any {
	var params Object
	if err := json.NewDecoder(r.Body).Decode(&params); err != nil {
		return die("%v", err)
	}
	known := either(g.Container, []string{"target", "restart", "timeout", "bwlimit"}, []string{"target", "online", "with-local-disks", "bwlimit"})
	for name := range params {
		if !slices.Contains(known, name) {
			return refusal{http.StatusBadRequest, "Parameter verification failed: " + name}
		}
	}
	given := func(name string) bool { return params[name] == 1.0 || params[name] == true }
	w, target := s.world, fmt.Sprint(params["target"])
	switch {
	case target == g.Node:
		return refusal{http.StatusBadRequest, "Parameter verification failed: target is local node."}
	case w.NoQuorum:
		return die("cluster not ready - no quorum?")
	case w.Node(target) == nil:
		return die("no such cluster node '%s'", target)
	case g.Lock != "" && !g.Container:
		return die("VM is locked (%s)", g.Lock)
	case !g.Stopped && !g.Container && !given("online"):
		return die("can't migrate running VM without --online")
	case !g.Stopped && g.Container && !given("restart"):
		return die("can't migrate running container without --online or --restart")
	case !g.Container && g.Replicas != nil && !slices.Contains(g.Replicas, target):
		return die("Cannot live-migrate replicated VM to node '%s' - not a replication target.", target)
	case g.managed():
		t := w.newTask("hamigrate", g, target)
		t.log = []string{fmt.Sprintf("Requesting HA migration for VM %d to node %s", g.ID, target)}
		return t.upid
	}
	return w.begin(g, target, given("with-local-disks")).upid
}

func (w *World) newTask(kind string, g *Guest, target string) *task {
	number := len(w.tasks) + 1
	upid := fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%d:reseat@pve!plan:", g.Node, number, number, 0x6b000000+number, kind, g.ID)
	t := &task{upid: upid, kind: kind, node: g.Node, guest: g, target: target}
	w.tasks = append(w.tasks, t)
	return t
}

func (w *World) begin(g *Guest, target string, copies bool) *task {
	t := w.newTask(either(g.Container, "vzmigrate", "qmigrate"), g, target)
	t.copies = copies || g.Container
	w.Migrations = append(w.Migrations, fmt.Sprintf("%d %s>%s", g.ID, g.Node, target))
	return t
}

// tick lets the time of one request pass, and reports whether a guest changed nodes.
func (w *World) tick() (moved bool) {
	for _, t := range w.tasks {
		if t.exit == "" {
			from := t.guest.Node
			w.advance(t)
			moved = moved || t.guest.Node != from
		}
	}
	w.manage()
	return moved
}

func (w *World) advance(t *task) {
	if t.kind == "hamigrate" {
		w.commands = append(w.commands, &command{guest: t.guest, target: t.target})
		t.end("OK")
		return
	}
	if w.Held && t.step == stepHalfway {
		return
	}
	t.step++
	switch g := t.guest; t.step {
	case stepLock:
		if obstacle := w.obstacle(t); obstacle != "" {
			t.abort(obstacle)
			return
		}
		g.Lock, t.restart = "migrate", g.Container && !g.Stopped
		g.Stopped = g.Stopped || g.Container
		t.say("starting migration of %s %d to node '%s' (192.0.2.1)", either(g.Container, "CT", "VM"), g.ID, t.target)
	case stepHalfway:
		size := float64(g.Mem) / GiB
		t.say("migration active, transferred %.1f GiB of %.1f GiB VM-state, 112.4 MiB/s", size/2, size)
	case stepArrive:
		if g.Fault != "" {
			g.Lock, g.Stopped = "", g.Stopped && !t.restart
			t.abort(g.Fault)
			return
		}
		if i := slices.Index(g.Replicas, t.target); i >= 0 {
			g.Replicas[i] = g.Node
		}
		g.Node = t.target
	case stepEnd:
		g.Lock, g.Stopped = "", g.Stopped && !t.restart
		if g.FaultyCleanup {
			t.say("ERROR: removing local copy failed")
			t.end("migration problems")
			return
		}
		t.end(either(g.Warnings, "WARNINGS: 1", "OK"))
	}
}

// obstacle is what the task finds wrong only once it runs.
func (w *World) obstacle(t *task) string {
	g := t.guest
	switch {
	case g.Lock != "":
		return fmt.Sprintf("guest is locked (%s)", g.Lock)
	case g.Node != t.node:
		return "Configuration file does not exist"
	case w.Node(t.target).Offline:
		return "Can't connect to destination address using public key"
	}
	for key, value := range g.Config {
		name, _, _ := strings.Cut(fmt.Sprint(value), ":")
		store := w.storage(name)
		switch {
		case strings.HasPrefix(key, "hostpci") && !strings.Contains(fmt.Sprint(value), "mapping="):
			return "can't migrate VM which uses local devices: " + key
		case store == nil:
		case !store.isOn(t.target):
			return fmt.Sprintf("storage '%s' is not available on node '%s'", name, t.target)
		case !store.Shared && !t.copies:
			return "can't live migrate attached local disks without with-local-disks option"
		}
	}
	return ""
}

func (t *task) say(format string, args ...any) {
	t.log = append(t.log, "2027-01-02 16:00:00 "+fmt.Sprintf(format, args...))
}

// abort leaves the cause in the log alone: the exit status never tells it.
func (t *task) abort(cause string) {
	t.say("ERROR: %s", cause)
	t.end("migration aborted")
}

func (t *task) end(exit string) {
	t.exit = exit
	t.log = append(t.log, "TASK "+either(exit == "OK" || strings.HasPrefix(exit, "WARNINGS"), "", "ERROR: ")+exit)
	if ha := t.guest.HA; t.kind != "hamigrate" && ha != nil && ha.target != "" {
		ha.State, ha.node, ha.target = "", "", ""
	}
}

// taskList gives the newest first, and by default only those that have ended.
func (s *Server) taskList(r *http.Request) any {
	source, rows := r.FormValue("source"), []Object{}
	for _, t := range slices.Backward(s.world.tasks) {
		id, running := strconv.Itoa(t.guest.ID), t.exit == ""
		if t.node != r.PathValue("node") || r.FormValue("vmid") != "" && r.FormValue("vmid") != id {
			continue
		}
		if source == "all" || running == (source == "active") {
			rows = append(rows, Object{"upid": t.upid, "type": t.kind, "id": id, "node": t.node, "status": either(running, "RUNNING", t.exit)})
		}
	}
	return rows
}

func (s *Server) taskPart(r *http.Request) any {
	t := find(s.world.tasks, func(t *task) bool { return t.upid == r.PathValue("upid") && t.node == r.PathValue("node") })
	switch {
	case t == nil:
		return refusal{http.StatusBadRequest, "Parameter verification failed: no such task"}
	case r.PathValue("part") == "log":
		return logLines(r, t.log)
	case t.exit == "":
		return Object{"upid": t.upid, "type": t.kind, "status": "running"}
	}
	return Object{"upid": t.upid, "type": t.kind, "status": "stopped", "exitstatus": t.exit}
}

// logLines gives 50 lines unless asked for more, and a line of its own for an empty log.
func logLines(r *http.Request, log []string) []Object {
	if len(log) == 0 {
		return []Object{{"n": 1, "t": "no content"}}
	}
	start, _ := strconv.Atoi(r.FormValue("start"))
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		limit = 50
	}
	rows := []Object{}
	for i := start; i < len(log) && (limit == 0 || len(rows) < limit); i++ {
		rows = append(rows, Object{"n": i + 1, "t": log[i]})
	}
	return rows
}
