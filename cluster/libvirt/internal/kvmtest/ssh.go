//go:build linux

package kvmtest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSH is a host's SSH server, and the files of a user who may log in.
type SSH struct {
	URI        string // without the key
	Key        string // the path of the user's private key
	KnownHosts string // the path of a file that has the host's key
	// Path is a folder whose "ssh" runs the real one with those known hosts, and
	// with nothing of the account that runs the tests.
	Path string
}

// ServeSSH lets the user "operator" run commands on the host, from this machine.
func (h *Host) ServeSSH() SSH {
	h.t.Helper()
	Require(h.t, "ssh", "virt-ssh-helper")
	hostKey, _ := h.newKey()
	userKey, private := h.newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(user ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if user.User() != "operator" || !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("a stranger")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	address := h.serve("tcp", "127.0.0.1:0", func(conn net.Conn) { h.serveSessions(conn, config) })

	dir := h.t.TempDir()
	s := SSH{URI: "qemu+ssh://operator@" + address + "/session", Key: filepath.Join(dir, "key"), KnownHosts: filepath.Join(dir, "known_hosts"), Path: dir}
	program, err := exec.LookPath("ssh")
	require.NoError(h.t, errors.Join(err,
		os.WriteFile(s.Key, private, 0o600),
		os.WriteFile(s.KnownHosts, []byte(knownhosts.Line([]string{address}, hostKey.PublicKey())+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "ssh"), fmt.Appendf(nil,
			"#!/bin/sh\nexec %s -F none -o IdentityAgent=none -o IdentityFile=none -o UserKnownHostsFile='%s' \"$@\"\n", program, s.KnownHosts), 0o700)))
	return s
}

func (h *Host) newKey() (signer ssh.Signer, private []byte) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(h.t, err)
	signer, err = ssh.NewSignerFromKey(key)
	require.NoError(h.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(h.t, err)
	return signer, pem.EncodeToMemory(block)
}

// serveSessions leaves errors for the client to report.
func (h *Host) serveSessions(conn net.Conn, config *ssh.ServerConfig) {
	_, sessions, others, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(others)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var run struct{ Command string }
			accepted := request.Type == "exec" && ssh.Unmarshal(request.Payload, &run) == nil
			_ = request.Reply(accepted, nil)
			if accepted {
				go h.runFor(channel, run.Command)
			}
		}
	}
}

func (h *Host) runFor(channel ssh.Channel, command string) {
	defer channel.Close() //nolint:errcheck // the client may have gone
	cmd := h.Command("/bin/sh", "-c", command)
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	input, _ := cmd.StdinPipe()
	go func() {
		_, _ = io.Copy(input, channel)
		_ = input.Close()
	}()
	_ = cmd.Run()
}
