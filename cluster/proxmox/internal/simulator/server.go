package simulator

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The only token that a server takes, and its secret part.
const (
	Secret = "7d1c55aa-0b3e-4c59-9a41-5ec2e75ec2e7"
	Token  = "reseat@pve!plan=" + Secret
)

// Server serves a [World] on the loopback interface.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	world     *World
	byID      map[int]*Guest
	byNode    map[string][]*Guest
	intercept Interceptor

	counting sync.Mutex
	counts   Counts
	inFlight int
}

// Counts describes the requests so far.
type Counts struct {
	Requests, Writes, MostAtOnce int
}

// An Interceptor stands before the API, as a proxy or a bad network does.
type Interceptor func(w http.ResponseWriter, r *http.Request, api http.Handler)

// Start serves a world until the test ends. From then on, use [Server.With] to touch it.
func Start(t testing.TB, world *World) *Server {
	s := &Server{world: world}
	s.index()
	api := s.routes()
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept := s.enter(r)
		defer s.leave()
		if intercept == nil {
			api.ServeHTTP(w, r)
			return
		}
		intercept(w, r, api)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0) // clients refuse its certificate on purpose
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// With reads or changes the world between two requests.
func (s *Server) With(use func(*World)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(s.world)
	s.index()
}

// Intercept passes each later request through i, or through nothing if it is nil.
func (s *Server) Intercept(i Interceptor) {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.intercept = i
}

// Counts returns what has been asked of the server.
func (s *Server) Counts() Counts {
	s.counting.Lock()
	defer s.counting.Unlock()
	return s.counts
}

// Fingerprint returns that of the server's certificate, as Proxmox shows it.
func (s *Server) Fingerprint() string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(s.Certificate().Raw)), " ", ":")
}

// CA returns the certificate that vouches for the server, in PEM.
func (s *Server) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

func (s *Server) enter(r *http.Request) Interceptor {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.inFlight++
	s.counts.Requests++
	s.counts.Writes += flag(r.Method != http.MethodGet)
	s.counts.MostAtOnce = max(s.counts.MostAtOnce, s.inFlight)
	return s.intercept
}

func (s *Server) leave() {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.inFlight--
}

func (s *Server) index() {
	s.byID, s.byNode = map[int]*Guest{}, map[string][]*Guest{}
	for _, g := range s.world.Guests {
		s.byID[g.ID] = g
		s.byNode[g.Node] = append(s.byNode[g.Node], g)
	}
}

// refusal is an answer other than success.
type refusal struct {
	status  int
	message string
}

// die is how nearly every error of the API comes: as status 500.
func die(format string, args ...any) refusal {
	return refusal{http.StatusInternalServerError, fmt.Sprintf(format, args...)}
}

func denied(path, privilege string) refusal {
	return refusal{http.StatusForbidden, fmt.Sprintf("Permission check failed (%s, %s)", path, privilege)}
}

// An endpoint returns its data, or a refusal.
type endpoint func(r *http.Request) any

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]endpoint{
		"GET /access/permissions":               s.permissions,
		"GET /access/acl":                       s.acl,
		"GET /cluster/resources":                s.resources,
		"GET /cluster/replication":              s.replication,
		"GET /cluster/mapping/pci":              s.mappings,
		"GET /cluster/status":                   s.audited(s.clusterStatus),
		"GET /cluster/options":                  s.audited(s.options),
		"GET /cluster/config/nodes":             s.audited(s.members),
		"GET /cluster/ha/rules":                 s.audited(s.rules),
		"GET /cluster/ha/groups":                s.audited(s.groups),
		"GET /cluster/ha/status/current":        s.audited(s.haStatus),
		"GET /cluster/ha/status/manager_status": s.audited(s.managerStatus),

		"GET /nodes/{node}/status":              s.proxied(s.nodeStatus),
		"GET /nodes/{node}/qemu":                s.proxied(s.guestList("qemu")),
		"GET /nodes/{node}/lxc":                 s.proxied(s.guestList("lxc")),
		"GET /nodes/{node}/tasks":               s.proxied(s.taskList),
		"GET /nodes/{node}/tasks/{upid}/{part}": s.proxied(s.taskPart),

		"GET /nodes/{node}/qemu/{id}/config":   s.ofGuest("qemu", "VM.Audit", config),
		"GET /nodes/{node}/lxc/{id}/config":    s.ofGuest("lxc", "VM.Audit", config),
		"GET /nodes/{node}/qemu/{id}/snapshot": s.ofGuest("qemu", "VM.Audit", snapshots),
		"GET /nodes/{node}/lxc/{id}/snapshot":  s.ofGuest("lxc", "VM.Audit", snapshots),
		"POST /nodes/{node}/qemu/{id}/migrate": s.ofGuest("qemu", "VM.Migrate", s.migrate),
		"POST /nodes/{node}/lxc/{id}/migrate":  s.ofGuest("lxc", "VM.Migrate", s.migrate),
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" /api2/json"+path, s.handler(answer))
	}
	mux.Handle("/", s.handler(notImplemented))
	return mux
}

func notImplemented(r *http.Request) any {
	path := strings.TrimPrefix(r.URL.Path, "/api2/json")
	return refusal{http.StatusNotImplemented, fmt.Sprintf("Method '%s %s' not implemented", r.Method, path)}
}

func (s *Server) handler(answer endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := s.serve(answer, r)
		w.WriteHeader(status)
		_, _ = w.Write(body) // the client may have gone
	}
}

func (s *Server) serve(answer endpoint, r *http.Request) (status int, body []byte) {
	if r.Header.Get("Authorization") != "PVEAPIToken="+Token {
		return http.StatusUnauthorized, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.world.tick() {
		s.index()
	}
	data := answer(r)
	status, envelope := http.StatusOK, Object{"data": data}
	if no, ok := data.(refusal); ok {
		status, envelope = no.status, Object{"data": nil, "message": no.message + "\n"}
	}
	body, err := json.Marshal(envelope)
	if err != nil {
		panic(err)
	}
	return status, body
}

func (s *Server) audited(answer endpoint) endpoint {
	return func(r *http.Request) any {
		if !s.world.Rights.allow("/", "Sys.Audit") {
			return denied("/", "Sys.Audit")
		}
		return answer(r)
	}
}

// proxied is an endpoint that the node in the path must answer itself.
func (s *Server) proxied(answer endpoint) endpoint {
	return func(r *http.Request) any {
		switch n := s.world.Node(r.PathValue("node")); {
		case n == nil:
			return die("hostname lookup '%s' failed", r.PathValue("node"))
		case n.Offline:
			return refusal{595, "No route to host"}
		case n.Silent:
			return refusal{596, "Connection timed out"}
		}
		return answer(r)
	}
}

func (s *Server) ofGuest(kind, privilege string, answer func(*http.Request, *Guest) any) endpoint {
	return s.proxied(func(r *http.Request) any {
		id, _ := strconv.Atoi(r.PathValue("id"))
		g, node := s.byID[id], r.PathValue("node")
		if g == nil || g.Node != node || g.kind() != kind {
			return die("Configuration file 'nodes/%s/%s/%d.conf' does not exist", node, kind, id)
		}
		if !s.world.Rights.allowGuest(g, privilege) {
			return denied(fmt.Sprint("/vms/", id), privilege)
		}
		return answer(r, g)
	})
}
