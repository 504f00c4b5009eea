package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// validate has the server check the directives of c, in a scratch directory.
func (f *File) validate(ctx context.Context, c content) error {
	dir, err := os.MkdirTemp("", f.scratchPrefix())
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the next Open tries again
	var text bytes.Buffer
	f.dialect.render(&text, onUnprivilegedPorts(c.listeners, c.probe), c.probe)
	candidate := filepath.Join(dir, "candidate.conf")
	if err := os.WriteFile(candidate, text.Bytes(), 0o600); err != nil {
		return err
	}
	if _, err := f.runProgram(ctx, f.dialect.checkArguments(candidate)...); err != nil {
		return fmt.Errorf("%s refuses the new configuration: %w", f.config.Format, err)
	}
	return nil
}

// onUnprivilegedPorts moves the listeners that only root could open to ports that
// the configuration does not use. nginx binds its ports even in a test, where it
// forgives one that is in use but not one that is forbidden.
func onUnprivilegedPorts(listeners []listener, p probe) []listener {
	const firstUnprivileged = 1024
	used := map[uint16]bool{p.address.Port(): true}
	for _, l := range listeners {
		used[l.address.Port()] = true
	}
	moved, spare := slices.Clone(listeners), uint16(math.MaxUint16)
	for i, l := range moved {
		if l.address.Port() >= firstUnprivileged {
			continue
		}
		for used[spare] && spare > firstUnprivileged {
			spare--
		}
		moved[i].address, used[spare] = netip.AddrPortFrom(l.address.Addr(), spare), true
	}
	return moved
}

// scratchPrefix starts the names of this file's scratch directories, and of no other's.
func (f *File) scratchPrefix() string {
	return fmt.Sprintf("reseat-check-%.8x-", sha256.Sum256([]byte(f.config.Path)))
}

// removeScratch removes the directories that a killed process left. The caller holds the lock.
func (f *File) removeScratch() {
	prefix := f.scratchPrefix()
	entries, _ := os.ReadDir(os.TempDir()) // validate reports a directory that is of no use
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name())) // it may be another user's
		}
	}
}
