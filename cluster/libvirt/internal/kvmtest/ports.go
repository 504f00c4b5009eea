//go:build linux

package kvmtest

import (
	"os"
	"sync/atomic"
)

// portsOfAHost are one for TLS, and the others for migrations that come in.
const portsOfAHost = 8

var hostsStarted atomic.Int64

// reservePorts returns the start of a range that no other host of this process has,
// and probably no other process. A daemon gives QEMU the first port that is free at
// that instant, so two with one range would collide. The ranges lie below the ports
// that Linux hands out.
func reservePorts() int {
	const lowest, ranges, hostsOfAProcess = 20000, 1500, 97
	return lowest + (os.Getpid()*hostsOfAProcess+int(hostsStarted.Add(1)))%ranges*portsOfAHost
}
