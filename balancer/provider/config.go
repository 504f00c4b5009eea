package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Format is the server that a configuration is for.
type Format string

// The formats.
const (
	HAProxy Format = "haproxy"
	Nginx   Format = "nginx"
)

// DefaultConfirmTimeout is the ConfirmTimeout of a Config that has none.
const DefaultConfirmTimeout = 15 * time.Second

// Config says which file a provider writes, and how the server learns of it.
type Config struct {
	Format Format
	// Path is the configuration file. It must be missing, empty, or written by
	// this package in the same format.
	Path string
	// Bind is where front ends listen. The zero Addr is every IPv4 address.
	Bind netip.Addr
	// Reload makes the server read the file again. It may return before the server
	// has, and may be called more than once for an update. With none, the file is
	// only written.
	Reload func(context.Context) error
	// Confirm returns nil if the server answers a GET of url, which is on its own
	// loopback interface, with status 200. By default it is fetched from this host.
	Confirm func(ctx context.Context, url string) error
	// SkipConfirm takes the success of Reload as proof that the server uses the file.
	SkipConfirm bool
	// ConfirmTimeout is how long the server has to use a new file. Zero is DefaultConfirmTimeout.
	ConfirmTimeout time.Duration
	// Program is the server's executable, which validates updates. By default it
	// is looked for in PATH, and then in /usr/sbin and /usr/local/sbin.
	Program string
	// Timeout limits each validation and each reload. Zero is a minute.
	Timeout time.Duration
}

func (c Config) withDefaults() (_ Config, err error) {
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.ConfirmTimeout = cmp.Or(c.ConfirmTimeout, DefaultConfirmTimeout)
	if c.SkipConfirm && c.Confirm != nil {
		return c, errors.New("a configuration cannot have both Confirm and SkipConfirm")
	}
	c.Bind = cmp.Or(c.Bind, netip.IPv4Unspecified())
	if c.Bind.Zone() != "" || c.Bind.IsMulticast() {
		return c, fmt.Errorf("cannot listen on %q: give a plain address of this host", c.Bind)
	}
	c.Bind = c.Bind.Unmap()

	if c.Path == "" || c.Path == "-" || filepath.Ext(c.Path) == ".gz" {
		return c, fmt.Errorf("%q is no path for a configuration: the server needs a plain file", c.Path)
	}
	if c.Path, err = filepath.Abs(c.Path); err != nil {
		return c, err
	}
	// The lock and the marker lie beside the real file, whichever link leads to it.
	if target, err := filepath.EvalSymlinks(c.Path); err == nil {
		c.Path = target
	} else if _, err := os.Readlink(c.Path); err == nil {
		return c, fmt.Errorf("%s is a link to a file that does not exist", c.Path)
	}
	if info, err := os.Stat(c.Path); err == nil && !info.Mode().IsRegular() {
		return c, fmt.Errorf("%s is not a regular file", c.Path)
	}

	if c.Program == "" {
		c.Program, err = c.Format.Program()
	}
	return c, err
}

// Program returns the path of the server's executable.
func (f Format) Program() (string, error) {
	for _, dir := range []string{"", "/usr/sbin", "/usr/local/sbin"} { // an ordinary user's PATH lacks these
		if path, err := exec.LookPath(filepath.Join(dir, string(f))); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed, and it is needed to check each configuration: %w", f, exec.ErrNotFound)
}
