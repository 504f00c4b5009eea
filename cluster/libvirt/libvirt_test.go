package libvirt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

func TestBadSettings(t *testing.T) {
	const good = "qemu+ssh://kvm01/system"
	for want, settings := range map[string]Host{
		"a: it needs a uri, such as qemu+ssh://a/system": {},
		"a: uri: it has a password":                      {URI: "qemu+ssh://root:hunter2@kvm01/system"},
		"a: peerUri: it has a password":                  {URI: good, PeerURI: "qemu+ssh://root:hunter2@kvm01/system"},
		"a: uri: it is not a URI":                        {URI: "qemu+ssh://root:hunter2%@kvm01/system"},
		"it is not a URI such as qemu+ssh://HOST/system": {URI: "root:hunter2@kvm01"},
		"it must start with qemu+ssh://":                 {URI: "qemu+tcp://kvm01/system"},
		"it must start with":                             {URI: "kvm01"},
		"its path must be /system or /session":           {URI: "qemu+ssh://kvm01"},
		"it names no host":                               {URI: "qemu+ssh://-V/system"},
		"qemu+unix takes no host":                        {URI: "qemu+unix://kvm01/system"},
		"no_verify is refused":                           {URI: "qemu://kvm01/system?no_verify=1"},
		`"command" is not supported`:                     {URI: good + "?command=hunter2"},
		"its parameters must be written":                 {URI: good + "?keyfile=a;no_verify=1"},
		"migrateUri: it is not a URI such as tcp://":     {URI: good, MigrateURI: "10.1.0.2"},
		"give migrateUri or tunnel, not both":            {URI: good, MigrateURI: "tcp://10.1.0.2", Tunnel: true},
		`sharedDevices: "vg0" is not a pattern`:          {URI: good, SharedDevices: []string{"vg0"}},
		`sharedDevices: "/dev/[" is not a pattern`:       {URI: good, SharedDevices: []string{"/dev/["}},
		"a and b have the same uri":                      {URI: "qemu+ssh://kvm02/system"},
		"a: the other hosts cannot reach it":             {URI: "qemu:///system"},
	} {
		_, err := New(map[string]Host{"a": settings, "b": {URI: "qemu+ssh://kvm02/system"}}, "")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := New(nil, "")
	assert.ErrorContains(t, err, "list the hosts")
}

func TestPeersGetNoFileOfThisMachine(t *testing.T) {
	for uri, want := range map[string]string{
		"qemu+ssh://admin@kvm01:2222/system?keyfile=key": "qemu+ssh://admin@kvm01:2222/system",
		"qemu+ssh://kvm01/system?socket=/run/a%26b":      "qemu+ssh://kvm01/system?socket=%2Frun%2Fa%26b",
		"qemu://[fd00::1]/system?pkipath=pki":            "qemu://[fd00::1]/system",
	} {
		h, err := newHost("a", Host{URI: uri}, "/etc/reseat")
		require.NoError(t, err)
		assert.Equal(t, want, h.peerURI)
	}
}

func TestASocketsNameStaysTextForTheRemoteShell(t *testing.T) {
	a, err := parseAddress("qemu+ssh://kvm01/system?socket=/run/it's%20$HOME", "")
	require.NoError(t, err)
	arguments := sshArguments(a)
	assert.Equal(t, []string{"--", "kvm01", `nc -U '/run/it'\''s $HOME'`}, arguments[len(arguments)-3:])
}

func TestADeviceOfTheHostPins(t *testing.T) {
	disk := func(device string) string { return `<disk type="block"><source dev="` + device + `"/></disk>` }
	for devices, want := range map[string]string{
		`<controller type="usb"/>`: "",
		`<hostdev mode="subsystem" type="usb"><source><vendor id="0x1234"/></source></hostdev>`: "it uses a USB device of its host",

		`<disk type="file"><source file="/nfs/web.img"/></disk>`:                       "",
		`<disk type="block" device="cdrom"/>`:                                          "",
		disk("/dev/disk/by-path/ip-10.0.0.1:3260-iscsi-iqn.2020-01.example:san-lun-1"): "",
		disk("/dev/san/web"):                         "",
		disk("/dev/san/web") + disk("/dev/vg0/swap"): "its disk /dev/vg0/swap may be its host's own, since sharedDevices does not list it",
	} {
		var g guest
		require.NoError(t, new(connection).pinIfOnHostDevice(&g, "<domain><devices>"+devices+"</devices></domain>", []string{"/dev/san/*"}))
		assert.Equal(t, want, g.PinReason, devices)
	}
}

// Hosts are read at different instants, so each may have seen another phase.
func TestReconcileAMigration(t *testing.T) {
	on := func(node string) guest { return guest{VM: cluster.VM{Name: "web", ID: "1", Node: node}} }
	sending, receiving := on("a"), on("b")
	sending.leaving, receiving.arriving, receiving.Paused = true, true, true
	for _, copies := range [][]guest{{sending, receiving}, {receiving, sending}, {on("b"), sending}, {receiving, on("a")}} {
		assert.Equal(t, []cluster.VM{{Name: "web", ID: "1", Node: "a", MovingTo: "b"}}, reconcile(copies))
	}
	assert.True(t, reconcile([]guest{sending})[0].Pinned)
}
