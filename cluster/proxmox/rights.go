package proxmox

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// audits are the privileges that reading needs, each on a path and on all that is under it.
var audits = []struct {
	path, privilege string
	hasObjects      bool
}{
	{"/", "Sys.Audit", false},
	{"/access", "Sys.Audit", false}, // to list the exceptions
	{"/nodes", "Sys.Audit", true},
	{"/vms", "VM.Audit", true},
	{"/storage", "Datastore.Audit", true},
}

// checkRights refuses a token that may not see everything. The API would leave
// the rest out in silence, and nodes would look emptier than they are.
func (p *Platform) checkRights(ctx context.Context) error {
	var propagates map[string]map[string]flag // by path and by privilege that the token has there
	if err := p.api.get(ctx, "/access/permissions", &propagates); err != nil {
		return err
	}
	var exceptions []struct {
		Path string `json:"path"`
		Role string `json:"roleid"`
	}
	if err := p.api.get(ctx, "/access/acl", &exceptions); err != nil {
		return err
	}

	const advice = "Give the role PVEAuditor on /, with propagation, to both the token and its user"
	for _, audit := range audits {
		if !propagates[audit.path][audit.privilege] {
			return fmt.Errorf("the token cannot see the whole cluster: it lacks %s on %s, or on what is under it. %s", audit.privilege, audit.path, advice)
		}
	}
	for _, exception := range exceptions {
		if hides(exception.Path, exception.Role, propagates[exception.Path]) {
			return fmt.Errorf("the token cannot see the whole cluster: a permission on %s takes its right to audit away", exception.Path)
		}
	}
	return nil
}

// hides reports whether a permission, which may be anyone's, has left the token
// blind to a node, guest or storage. A role on one of those replaces the inherited
// roles. A role on a pool only adds to those on its members, unless it is NoAccess.
func hides(object, role string, held map[string]flag) bool {
	if strings.HasPrefix(object, "/pool") {
		return role == "NoAccess" && len(held) == 0
	}
	for _, audit := range audits {
		if audit.hasObjects && path.Dir(object) == audit.path {
			_, has := held[audit.privilege]
			return !has
		}
	}
	return false
}
