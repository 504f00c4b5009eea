package libvirt

import (
	"io"
	"net"
	"os/exec"
	"strings"
	"time"

	"github.com/reseat-go/reseat/internal/process"
)

// sshTunnel is a connection through the user's own ssh, as virsh makes it. So
// their configuration, agent, jump hosts and known hosts all apply.
type sshTunnel struct {
	net.Conn
	complaints strings.Builder
	ended      chan struct{}
}

func dialSSH(a address) (net.Conn, error) {
	near, far := net.Pipe()
	tunnel := &sshTunnel{Conn: near, ended: make(chan struct{})}
	ssh := exec.Command("ssh", sshArguments(a)...)
	ssh.Stdout, ssh.Stderr, ssh.WaitDelay = far, &tunnel.complaints, time.Second
	process.Detach(ssh) // Ctrl-C must not cut off a migration that is under way
	input, err := ssh.StdinPipe()
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, far) // until either end closes
		_ = input.Close()
		select {
		case <-tunnel.ended:
		case <-time.After(time.Second): // it still waits for a host that does not answer
			_ = ssh.Process.Kill()
		}
	}()
	go func() {
		_ = ssh.Wait() // its complaints say more than its exit code
		_ = far.Close()
		close(tunnel.ended)
	}()
	return tunnel, nil
}

func sshArguments(a address) []string {
	arguments := []string{"-T", "-e", "none", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=15"}
	for _, option := range [][]string{{"-l", a.uri.User.Username()}, {"-p", a.uri.Port()}, {"-i", a.localPath("keyfile")}} {
		if option[1] != "" {
			arguments = append(arguments, option...)
		}
	}
	relay := "virt-ssh-helper " + string(a.driver)
	if socket := a.uri.Query().Get("socket"); socket != "" {
		relay = "nc -U '" + strings.ReplaceAll(socket, "'", `'\''`) + "'"
	}
	return append(arguments, "--", a.uri.Hostname(), relay)
}

// lastWords ends the tunnel, and returns the last line that ssh printed.
func (t *sshTunnel) lastWords() string {
	_ = t.Close()
	<-t.ended
	said := strings.TrimSpace(t.complaints.String())
	return said[strings.LastIndexByte(said, '\n')+1:]
}
