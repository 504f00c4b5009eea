package proxmox

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

func TestTheCertificateIsVerified(t *testing.T) {
	server, dir := sim.Start(t, world()), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), server.CA(), 0o600))
	readWith := func(settings Settings) error {
		settings.URL = server.URL
		p, err := New(settings, dir, sim.Token)
		require.NoError(t, err)
		_, err = p.Read(t.Context())
		return err
	}

	err := readWith(Settings{})
	require.ErrorContains(t, err, "unknown authority")
	require.ErrorContains(t, err, "set fingerprint to "+server.Fingerprint())
	require.ErrorContains(t, readWith(Settings{Fingerprint: strings.Repeat("AB", 32)}), server.Fingerprint()+", which is not the one given")
	assert.Zero(t, server.Counts().Requests, "the token went to a server that is not trusted")

	require.NoError(t, readWith(Settings{CA: "ca.pem"}))
	require.NoError(t, readWith(Settings{Fingerprint: server.Fingerprint()}))
	require.NoError(t, readWith(Settings{Fingerprint: strings.ToLower(strings.ReplaceAll(server.Fingerprint(), ":", ""))}))
}

func TestBadSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	const url = "https://127.0.0.1:1" // nothing connects
	pin, dir := strings.Repeat("AB", 32), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte(sim.Secret), 0o600))
	for _, test := range []struct {
		settings    Settings
		token, want string
	}{
		{Settings{}, sim.Token, "url must be the address of a node"},
		{Settings{URL: "http://127.0.0.1:1"}, sim.Token, "such as https://"},
		{Settings{URL: "https://root:" + sim.Secret + "@127.0.0.1:1"}, sim.Token, "no user, password"},
		{Settings{URL: "https://root:" + sim.Secret + "@[:1"}, sim.Token, "url must be"},
		{Settings{URL: url}, "", "set PVE_API_TOKEN"},
		{Settings{URL: url}, sim.Secret, "USER@REALM!NAME=SECRET"},
		{Settings{URL: url}, sim.Token + "\nmore", "USER@REALM!NAME=SECRET"},
		{Settings{URL: url, Fingerprint: sim.Secret}, sim.Token, "must be a SHA-256 hash"},
		{Settings{URL: url, Fingerprint: pin, CA: "key"}, sim.Token, "not both"},
		{Settings{URL: url, Fingerprint: pin, Fallbacks: []Endpoint{{URL: url}}}, sim.Token, "every url needs a fingerprint"},
		{Settings{URL: url, CA: "key"}, sim.Token, "no certificate in PEM"},
		{Settings{URL: url, CA: "absent"}, sim.Token, "ca: open "},
	} {
		_, err := New(test.settings, dir, test.token)
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), sim.Secret)
	}
}

func TestTheAddressAndTokenMayBeAsPeopleCopyThem(t *testing.T) {
	server := sim.Start(t, world())
	for suffix, token := range map[string]string{"/": sim.Token + "\r\n", "/api2/json/": "PVEAPIToken=" + sim.Token, "/#v1:0:18": sim.Token} {
		p, err := New(Settings{URL: server.URL + suffix, Fingerprint: server.Fingerprint()}, "", token)
		require.NoError(t, err)
		_, err = p.Read(t.Context())
		require.NoError(t, err, suffix)
	}
}

func TestAWrongTokenIsNamedAsTheCause(t *testing.T) {
	server := sim.Start(t, world())
	p, err := New(Settings{URL: server.URL, Fingerprint: server.Fingerprint()}, "", sim.Token+"0")
	require.NoError(t, err)
	_, err = p.Read(t.Context())
	require.EqualError(t, err, "/access/permissions: the token in PVE_API_TOKEN is refused: it is mistyped, expired or removed")
}

func TestAProxyThatRepeatsTheRequestLeaksNothing(t *testing.T) {
	p, server := connect(t, world(), Settings{})
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "bad header "+r.Header.Get("Authorization"), http.StatusBadRequest)
	})
	_, err := p.Read(t.Context())
	require.ErrorContains(t, err, "bad header PVEAPIToken=reseat@pve!plan=[secret]")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	p, server := connect(t, world(), Settings{})
	other := sim.Start(t, world())
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	_, err := p.Read(t.Context())
	require.ErrorContains(t, err, "307")
	assert.Zero(t, other.Counts().Requests)
}

func TestAFallbackAnswersForANodeThatIsDown(t *testing.T) {
	first, second := sim.Start(t, world()), sim.Start(t, world(&sim.Guest{}))
	first.Intercept(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	p, err := New(Settings{URL: first.URL, Fingerprint: first.Fingerprint(), Fallbacks: []Endpoint{{second.URL, second.Fingerprint()}}}, "", sim.Token)
	require.NoError(t, err)
	c, err := p.Read(t.Context())
	require.NoError(t, err)
	assert.Len(t, c.VMs, 1)
}
