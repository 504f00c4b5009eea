package libvirt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"
)

// transport is the way to a daemon, as a URI's scheme names it.
type transport string

const (
	overSocket transport = "unix"
	overSSH    transport = "ssh"
	overTLS    transport = "tls"
)

// uriParameters are those that each transport takes. libvirt's others turn a
// check off, or name a program to run.
var uriParameters = map[transport][]string{
	overSocket: {"socket"},
	overSSH:    {"keyfile", "socket"},
	overTLS:    {"pkipath"},
}

// address is a URI of libvirt's that has been checked.
type address struct {
	uri       *url.URL
	transport transport
	driver    virt.ConnectURI // qemu:///system or qemu:///session
	dir       string          // where its relative paths start
}

// parseAddress never quotes the URI in an error, since it may hold a password.
func parseAddress(text, dir string) (address, error) {
	uri, err := url.Parse(text)
	if err != nil || uri.Opaque != "" {
		return address{}, errors.New("it is not a URI such as qemu+ssh://HOST/system")
	}
	driver, way, _ := strings.Cut(uri.Scheme, "+")
	a := address{uri: uri, transport: transport(way), driver: virt.ConnectURI("qemu://" + uri.Path), dir: dir}
	if way == "" {
		a.transport = overSocket
		if uri.Host != "" {
			a.transport = overTLS
		}
	}
	allowed, known := uriParameters[a.transport]
	query, err := url.ParseQuery(uri.RawQuery)
	switch _, hasPassword := uri.User.Password(); {
	case hasPassword:
		return a, errors.New("it has a password, which must not be in a file: use an SSH key or a TLS certificate")
	case driver != "qemu" || !known:
		return a, errors.New("it must start with qemu+ssh://, qemu+tls:// or, for this machine, qemu:///")
	case a.driver != virt.QEMUSystem && a.driver != virt.QEMUSession:
		return a, errors.New("its path must be /system or /session")
	case a.transport == overSocket && uri.Host != "":
		return a, errors.New("qemu+unix takes no host")
	case a.transport != overSocket && (uri.Hostname() == "" || strings.HasPrefix(uri.Hostname(), "-")):
		return a, errors.New("it names no host")
	case err != nil:
		return a, errors.New("its parameters must be written ?NAME=VALUE&NAME=VALUE")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case name == "no_verify":
			return a, errors.New("no_verify is refused: a host's key or certificate is always verified")
		case !slices.Contains(allowed, name):
			return a, fmt.Errorf("the parameter %q is not supported: qemu+%s takes %s", name, a.transport, strings.Join(allowed, " and "))
		}
	}
	return a, nil
}

// localPath returns the file on this machine that a parameter names, or "".
func (a address) localPath(parameter string) string {
	path := a.uri.Query().Get(parameter)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.dir, path)
}

// forPeers returns the URI without the credentials that are files of this machine.
func (a address) forPeers() string {
	uri := *a.uri
	uri.RawQuery = ""
	socket := a.uri.Query().Get("socket")
	if a.transport == overSocket {
		socket = a.localPath("socket")
	}
	if socket != "" {
		uri.RawQuery = "socket=" + strings.ReplaceAll(url.QueryEscape(socket), "+", "%20") // libvirt takes + as it is
	}
	return uri.String()
}

func (a address) dial() (net.Conn, error) {
	switch a.transport {
	case overSSH:
		return dialSSH(a)
	case overTLS:
		options := []dialers.TLSOption{dialers.UseTLSPort(cmp.Or(a.uri.Port(), "16514"))}
		if folder := a.localPath("pkipath"); folder != "" {
			options = append(options, dialers.UsePKIPath(folder))
		}
		return dialers.NewTLS(a.uri.Hostname(), options...).Dial()
	default:
		return net.Dial("unix", cmp.Or(a.localPath("socket"), a.defaultSocket()))
	}
}

// defaultSocket is that of virtqemud where it runs, and else of libvirtd, which it replaces.
func (a address) defaultSocket() string {
	folder := "/run/libvirt"
	if a.driver == virt.QEMUSession {
		cache, _ := os.UserCacheDir() // without one, the socket is simply not found
		folder = filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), cache), "libvirt")
	}
	modular := filepath.Join(folder, "virtqemud-sock")
	if _, err := os.Stat(modular); err == nil {
		return modular
	}
	return filepath.Join(folder, "libvirt-sock")
}
