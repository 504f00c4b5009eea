//go:build linux

package kvmtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Authority issues the certificates of hosts and of a client.
type Authority struct {
	t    testing.TB
	self *x509.Certificate
	key  *ecdsa.PrivateKey
	// Certificate is its own, in PEM.
	Certificate []byte
}

// NewAuthority returns an authority that nobody trusts yet.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t}
	a.self = &x509.Certificate{Subject: pkix.Name{CommonName: NewUUID()}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}
	a.Certificate, _ = a.issue(a.self)
	return a
}

// issue returns a certificate and its key, in PEM. The first is the authority's own.
func (a *Authority) issue(template *x509.Certificate) (certificate, key []byte) {
	a.t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(a.t, err)
	if a.key == nil {
		a.key = private
	}
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().Add(time.Hour), true
	certificate, err = x509.CreateCertificate(rand.Reader, template, a.self, private.Public(), a.key)
	require.NoError(a.t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	require.NoError(a.t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// Serve is the [Option] of a host that also listens for TLS, at its TLSURI.
func (a *Authority) Serve(h *Host) string {
	certificate, key := a.issue(&x509.Certificate{Subject: pkix.Name{CommonName: h.Name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	h.flags = append(h.flags, "--listen")
	return fmt.Sprintf("listen_addr = \"127.0.0.1\"\ntls_port = \"%d\"\nca_file = %q\ncert_file = %q\nkey_file = %q", h.ports,
		h.WriteFile("cacert.pem", a.Certificate), h.WriteFile("cert.pem", certificate), h.WriteFile("key.pem", key))
}

// TLSURI is where the daemon listens if an [Authority] serves it.
func (h *Host) TLSURI() string { return fmt.Sprintf("qemu+tls://127.0.0.1:%d/session", h.ports) }

// Client returns a folder for "pkipath", with a certificate of the authority's.
// The client trusts the hosts of another, or of the same.
func (a *Authority) Client(trusted *Authority) string {
	a.t.Helper()
	dir := a.t.TempDir()
	certificate, key := a.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "client"}})
	for name, content := range map[string][]byte{"cacert.pem": trusted.Certificate, "clientcert.pem": certificate, "clientkey.pem": key} {
		require.NoError(a.t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}
