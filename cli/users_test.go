//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/servertest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// home is the folder of an ordinary user, with a reseat in it.
type home struct {
	t    *testing.T
	dir  string
	user *syscall.Credential // nil if the tests run as an ordinary user
}

func newHome(t *testing.T) home {
	dir, err := os.MkdirTemp("", "home") // t.TempDir is out of another user's reach
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	installed, err := exec.LookPath("reseat")
	require.NoError(t, err)
	require.NoError(t, exec.Command("cp", installed, dir).Run())
	h := home{t: t, dir: dir}
	if os.Geteuid() == 0 {
		const nobody = 65534
		h.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	return h
}

// run runs reseat as a user, or as that of the tests for nil.
func (h home) run(as *syscall.Credential, input string, arguments ...string) (code int, output string) {
	cmd := exec.Command(filepath.Join(h.dir, "reseat"), arguments...)
	cmd.Dir, cmd.Stdin, cmd.SysProcAttr = h.dir, strings.NewReader(input), &syscall.SysProcAttr{Credential: as}
	cmd.Env = append(os.Environ(), "TMPDIR="+h.dir, "GOCOVERDIR="+h.dir)
	text, err := cmd.CombinedOutput()
	require.NotNil(h.t, cmd.ProcessState, err)
	return cmd.ProcessState.ExitCode(), string(text)
}

func TestOrdinaryUserWritesAFrontEndOnALowPort(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		h := newHome(t)
		requests := shopRequest("add", "") + shopRequest("add", "127.0.0.7")
		http, tcp := strings.NewReplacer("18080", "80"), strings.NewReplacer("18080", "443", "http", "tcp")
		bind := servertest.NewSite().Bind.String()
		code, output := h.run(h.user, http.Replace(requests)+tcp.Replace(requests), "lb", "--format", string(format), "--output", "lb.conf", "--bind", bind)
		require.Zero(t, code, output)
		assert.Contains(t, lbRig{dir: h.dir}.file("lb.conf"), bind+":80")
		assert.Contains(t, lbRig{dir: h.dir}.file("lb.conf"), bind+":443")
	})
}

func TestRunAsRootDoesNotLockTheOwnerOut(t *testing.T) {
	servertest.Require(t, provider.HAProxy)
	h := newHome(t)
	if h.user == nil {
		t.Skip("it takes root")
	}
	config := filepath.Join(h.dir, "lb.conf")
	require.NoError(t, os.WriteFile(config, nil, 0o600))
	require.NoError(t, os.Chown(config, int(h.user.Uid), int(h.user.Gid)))
	m := model.New()
	saveWithPlan(t, h.dir, constraint.Instance{Model: m}, []plan.Action{{Kind: plan.BootNode, Node: m.AddOfflineNode(), End: 1}})

	for _, as := range []*syscall.Credential{nil, h.user} {
		code, output := h.run(as, shopRequest("add", ""), "lb", "--format", "haproxy", "--output", "lb.conf")
		assert.Zero(t, code, output)
		code, output = h.run(as, "", "apply", "instance.json", "plan.json", "--", "true")
		assert.Zero(t, code, output)
	}
}
