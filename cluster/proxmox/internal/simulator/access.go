package simulator

import (
	"fmt"
	"net/http"
	"slices"
)

var privileges = []string{"Sys.Audit", "VM.Audit", "Datastore.Audit", "Pool.Audit", "Mapping.Audit", "VM.Migrate"}

func (r Rights) allow(path, privilege string) bool {
	return !slices.Contains(r.Without, privilege) && !slices.Contains(r.NoAccess, path)
}

func (r Rights) allowGuest(g *Guest, privilege string) bool {
	return !r.NoPropagate && r.allow(fmt.Sprint("/vms/", g.ID), privilege) && r.allow("/pool/"+g.Pool, privilege)
}

// permissions leaves out each path on which the token has no right at all. The
// value of a privilege only tells whether it propagates.
func (s *Server) permissions(*http.Request) any {
	rights, all := s.world.Rights, map[string]Object{}
	for _, path := range []string{"/", "/access", "/nodes", "/pool", "/storage", "/vms"} {
		held := Object{}
		for _, privilege := range privileges {
			if rights.allow(path, privilege) {
				held[privilege] = flag(!rights.NoPropagate)
			}
		}
		if len(held) > 0 {
			all[path] = held
		}
	}
	return all
}

func (s *Server) acl(*http.Request) any {
	if !s.world.Rights.allow("/access", "Sys.Audit") {
		return []Object{}
	}
	entries := []Object{{"path": "/", "type": "token", "ugid": "reseat@pve!plan", "roleid": "PVEAuditor", "propagate": 1}}
	for _, path := range s.world.Rights.NoAccess {
		entries = append(entries, Object{"path": path, "type": "group", "ugid": "robots", "roleid": "NoAccess", "propagate": 1})
	}
	return entries
}
