package proxmox

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type fingerprint [sha256.Size]byte

func (f fingerprint) String() string {
	return strings.ReplaceAll(fmt.Sprintf("% X", f[:]), " ", ":")
}

// tlsConfig trusts the endpoints' fingerprints, or else a CA file, or else the system's authorities.
func tlsConfig(endpoints []Endpoint, ca, dir string) (*tls.Config, error) {
	var pins []fingerprint
	for _, e := range endpoints {
		if e.Fingerprint == "" {
			continue
		}
		hash, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(e.Fingerprint))
		if err != nil || len(hash) != sha256.Size {
			return nil, errors.New("fingerprint must be a SHA-256 hash: 32 pairs of hexadecimal digits, as `pvenode cert info` shows them")
		}
		pins = append(pins, fingerprint(hash))
	}
	switch {
	case len(pins) > 0 && ca != "":
		return nil, errors.New("give either ca or fingerprint, not both")
	case len(pins) == len(endpoints):
		return pinned(pins), nil
	case len(pins) > 0:
		return nil, errors.New("each node has its own certificate, so every url needs a fingerprint if one has")
	case ca == "":
		return &tls.Config{}, nil
	case !filepath.IsAbs(ca):
		ca = filepath.Join(dir, ca)
	}
	certificates, err := os.ReadFile(ca)
	if err != nil {
		return nil, fmt.Errorf("ca: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ca: %s has no certificate in PEM", ca)
	}
	return &tls.Config{RootCAs: roots}, nil
}

func pinned(pins []fingerprint) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes the place of the chain and the name
		VerifyConnection: func(state tls.ConnectionState) error {
			shown := fingerprint(sha256.Sum256(state.PeerCertificates[0].Raw))
			if !slices.Contains(pins, shown) {
				return fmt.Errorf("the server's certificate has the fingerprint %s, which is not the one given", shown)
			}
			return nil
		},
	}
}

// adviceOnTLS returns what to add to the message of an error, if it is about an untrusted certificate.
func adviceOnTLS(err error) string {
	untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return ""
	}
	shown := fingerprint(sha256.Sum256(untrusted.UnverifiedCertificates[0].Raw))
	return fmt.Sprintf("\nSet ca to a copy of /etc/pve/pve-root-ca.pem. Or, if `pvenode cert info` on the node shows the same, set fingerprint to %s", shown)
}
