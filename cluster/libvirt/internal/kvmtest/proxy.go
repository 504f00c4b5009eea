//go:build linux

package kvmtest

import (
	"encoding/binary"
	"io"
	"net"

	"github.com/stretchr/testify/require"
)

// serve handles each connection to a new listener until the test ends, and returns its address.
func (h *Host) serve(network, address string, handle func(net.Conn)) string {
	h.t.Helper()
	listener, err := net.Listen(network, address)
	require.NoError(h.t, err)
	h.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				handle(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// ReadOnlyURI leads to the daemon as the socket libvirt-sock-ro would, which a
// daemon in session mode lacks: each connection is opened with the read-only flag.
func (h *Host) ReadOnlyURI() string {
	return "qemu:///session?socket=" + h.serve("unix", h.path("read-only"), func(client net.Conn) {
		daemon, err := net.Dial("unix", h.Socket())
		if err != nil {
			return
		}
		defer daemon.Close()       //nolint:errcheck // the client has gone
		go io.Copy(client, daemon) //nolint:errcheck // until either closes
		for {
			var header struct{ Length, Program, Version, Procedure uint32 }
			if binary.Read(client, binary.BigEndian, &header) != nil {
				return
			}
			rest := make([]byte, int(header.Length)-binary.Size(header))
			_, _ = io.ReadFull(client, rest)
			const connectOpen, readOnly = 1, 1
			if header.Procedure == connectOpen {
				rest[len(rest)-1] |= readOnly
			}
			_ = binary.Write(daemon, binary.BigEndian, header)
			_, _ = daemon.Write(rest)
		}
	})
}
