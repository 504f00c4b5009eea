package proxmox

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/cluster"
	sim "github.com/reseat-go/reseat/cluster/proxmox/internal/simulator"
)

func TestWhatPinsAGuest(t *testing.T) {
	vm := func(key, value string) sim.Guest { return sim.Guest{Config: sim.Object{key: value}} }
	container := func(key, value string) sim.Guest { return sim.Guest{Container: true, Config: sim.Object{key: value}} }
	snapshot := func(g sim.Guest, replicas ...string) sim.Guest {
		g.Snapshots, g.Replicas = []string{"before"}, replicas
		return g
	}
	tests := []struct {
		guest sim.Guest
		want  string
	}{
		{sim.Guest{Lock: "backup"}, "it is locked (backup)"},
		{sim.Guest{Lock: "migrate"}, "it is locked (migrate)"},
		{sim.Guest{HA: &sim.Service{State: "error"}}, "its HA state is error"},
		{sim.Guest{HA: &sim.Service{State: "ignored"}}, ""},
		{sim.Guest{Tags: "prod;plb_ignore_dev"}, "it has the tag plb_ignore_dev"},
		{vm("scsi0", "ceph:base-9-disk-0/vm-1-disk-0,size=8G"), ""},
		{vm("scsi0", "lvm:vm-1-disk-0,size=8G"), ""},
		{vm("scsi0", "file=lvm:vm-1-disk-0,size=8G"), ""},
		{vm("scsihw", "virtio-scsi-single"), ""},
		{vm("scsi0", "zfs:base-9-disk-0/vm-1-disk-0,size=8G"), "scsi0 is a linked clone on the local storage zfs"},
		{vm("scsi0", "lvm:9/base-9-disk-0.qcow2/1/vm-1-disk-0.qcow2,size=8G"), "scsi0 is a linked clone on the local storage lvm"},
		{vm("scsi1", "/dev/disk/by-path/pci-0000:00:17.0-ata-1,size=4T"), "scsi1 is /dev/disk/by-path/pci-0000:00:17.0-ata-1, of its node"},
		{vm("scsi1", "/dev/mapper/lun,shared=1"), ""},
		{vm("scsi0", "gone:vm-1-disk-0,size=8G"), "scsi0 is on storage gone, which is disabled or unknown"},
		{vm("scsi0", "own:vm-1-disk-0,size=8G"), "it needs storage own, which no other node has"},
		{vm("scsi0", "down:vm-1-disk-0,size=8G"), "it needs storage down, which is not available on its own node"},
		{vm("scsi0", "odd:vm-1-disk-0,size=8G"), "scsi0 is on the local storage odd, whose type iscsi cannot be copied"},
		{vm("unused0", "lvm:vm-1-disk-1"), "unused0 is on the local storage lvm, and its size is unknown"},
		{vm("unused0", "ceph:vm-1-disk-1"), ""},
		{vm("ide2", "none,media=cdrom"), ""},
		{vm("ide2", "cdrom,media=cdrom"), "ide2 is cdrom, of its node"},
		{vm("ide2", "lvm:iso/debian.iso,media=cdrom,size=600M"), "ide2 has a CD image on the local storage lvm"},
		{vm("ide2", "ceph:iso/debian.iso,media=cdrom"), ""},
		{vm("ide2", "lvm:vm-1-cloudinit,media=cdrom"), ""},
		{snapshot(vm("scsi0", "ceph:vm-1-disk-0,size=8G")), ""},
		{snapshot(vm("scsi0", "zfs:vm-1-disk-0,size=8G")), "it has snapshots, and scsi0 is on the local storage zfs"},
		{snapshot(vm("scsi0", "zfs:vm-1-disk-0,size=8G"), "b"), ""},
		{snapshot(vm("scsi0", "zfs:vm-1-disk-0,size=8G,replicate=0"), "b"), "it has snapshots, and scsi0 is on the local storage zfs"},
		{vm("hostpci0", "0000:01:00,pcie=1"), "hostpci0 is a PCI device that cannot migrate live"},
		{vm("hostpci0", "mapping=nic"), "hostpci0 is a PCI device that cannot migrate live"},
		{vm("hostpci0", "mapping=gpu,mdev=nvidia-1"), ""},
		{vm("usb0", "mapping=dongle"), "usb0 is a USB device of its node"},
		{vm("usb0", "spice,usb3=1"), ""},
		{vm("serial0", "socket"), ""},
		{vm("serial0", "/dev/ttyS0"), "serial0 is a port of its node"},
		{vm("parallel0", "/dev/parport0"), "parallel0 is a device of its node"},
		{vm("virtiofs0", "share"), "virtiofs0 rules out live migration"},
		{vm("amd-sev", "type=snp"), "amd-sev rules out live migration"},
		{container("rootfs", "lvm:vm-1-disk-0,size=8G"), ""},
		{container("mp0", "/srv/media,mp=/media"), "mp0 is /srv/media, of its node"},
		{container("mp0", "/mnt/nfs,mp=/media,shared=1"), ""},
		{container("dev0", "/dev/dri/renderD128"), "dev0 is a device of its node"},
		{snapshot(container("rootfs", "zfs:subvol-1-disk-0,size=8G")), ""},
		{snapshot(container("rootfs", "lvm:vm-1-disk-0,size=8G")), "it has snapshots, and rootfs is on the local storage lvm"},
	}
	var guests []*sim.Guest
	for i := range tests {
		guests = append(guests, &tests[i].guest)
	}
	w := world(guests...)
	w.Storages = append(w.Storages,
		&sim.Storage{Name: "own", Type: "dir", Nodes: []string{"a"}},
		&sim.Storage{Name: "down", Type: "nfs", Shared: true, Inactive: []string{"a"}},
		&sim.Storage{Name: "odd", Type: "iscsi"})
	devices := []string{"id=10de:25b6,node=a,path=0000:01:00.0", "id=10de:25b6,node=b,path=0000:02:00.0"}
	w.Mappings = []sim.Object{{"id": "gpu", "map": devices, "live-migration-capable": 1}, {"id": "nic", "map": devices}}
	pins := pinsOf(read(t, w, Settings{RestartContainers: true}))
	for _, test := range tests {
		assert.Equal(t, test.want, pins[test.guest.Name], test.guest.Config)
	}
}

func TestContainersMoveOnlyIfTheyMayRestart(t *testing.T) {
	c := read(t, world(&sim.Guest{Container: true}), Settings{})
	assert.Equal(t, map[string]string{"g0": "a container must restart to move, which restartContainers allows"}, pinsOf(c))
}

func TestWhatFencesAGuest(t *testing.T) {
	build := func() *sim.World {
		w := world(
			&sim.Guest{Config: sim.Object{"scsi0": "nfs:100/vm-100-disk-0.raw,size=8G", "scsi1": "nfs:100/vm-100-disk-1.raw,size=8G"}},
			&sim.Guest{Config: sim.Object{"scsi0": "san:vm-101-disk-0,size=8G"}},
			&sim.Guest{Config: sim.Object{"hostpci0": "mapping=gpu"}},
			&sim.Guest{Config: sim.Object{"scsi0": "zfs:vm-103-disk-0,size=8G"}, Replicas: []string{"c"}},
			&sim.Guest{Config: sim.Object{"cpu": "cputype=host,flags=+aes"}},
			&sim.Guest{Config: sim.Object{"cpu": "x86-64-v2-AES"}},
		)
		w.Storages = append(w.Storages,
			&sim.Storage{Name: "nfs", Type: "nfs", Shared: true, Inactive: []string{"b"}},
			&sim.Storage{Name: "san", Type: "lvm", Shared: true, Nodes: []string{"a", "b"}})
		w.Mappings = []sim.Object{{"id": "gpu", "map": []string{"node=a", "node=c"}, "live-migration-capable": 1}}
		w.Node("c").Model = "EPYC"
		return w
	}
	want := []string{
		"fence g2 a,c: PCI mapping gpu",
		"fence g3 a,c: replication between a, c",
		"fence g0 a,c: storage nfs",
		"fence g1 a,b: storage san",
		"fence g4 a,b: the processor Common x86",
	}
	assert.Equal(t, want, rulesOf(read(t, build(), Settings{})))
	assert.Equal(t, want[:4], rulesOf(read(t, build(), Settings{MixCPUs: true})))

	mixed := world(&sim.Guest{})
	mixed.Node("c").Arch = "aarch64"
	assert.Equal(t, []string{"fence g0 a,b: the architecture x86_64"}, rulesOf(read(t, mixed, Settings{})))
}

func TestLocalDisksTakeTimeAndRoom(t *testing.T) {
	w := world(
		&sim.Guest{Config: sim.Object{"scsi0": "lvm:vm-100-disk-0,size=32G", "efidisk0": "lvm:vm-100-disk-1,size=528K", "scsi1": "ceph:vm-100-disk-0,size=1T"}},
		&sim.Guest{Config: sim.Object{"scsi0": "zfs:vm-101-disk-0,size=32G"}, Replicas: []string{"b"}},
		&sim.Guest{Config: sim.Object{"scsi0": "lvm:vm-102-disk-0,size=1073741824"}, Node: "b"},
	)
	w.Storages[1].Free = map[string]int64{"a": 0, "b": 10 * sim.GiB}
	c := read(t, w, Settings{})
	const copied = 32*cluster.GiB + cluster.MiB
	assert.Equal(t, []int64{copied, 0, cluster.GiB}, []int64{c.VMs[0].LocalDisk, c.VMs[1].LocalDisk, c.VMs[2].LocalDisk})
	assert.Equal(t, map[string]cluster.Resource{"disk/lvm": {Bytes: true}}, c.Resources)
	assert.Equal(t, copied, c.VMs[0].Size.Of("disk/lvm"))
	for i, want := range []int64{copied, 11 * cluster.GiB, cluster.TiB} {
		assert.Equal(t, want, c.Nodes[i].Capacity.Of("disk/lvm"))
	}
}

func TestASizeNamesEachLocalDiskOnce(t *testing.T) {
	c := read(t, world(
		&sim.Guest{Config: sim.Object{"scsi0": "lvm:vm-100-disk-0,size=32G"}},
		&sim.Guest{Config: sim.Object{"scsi0": "lvm:vm-101-disk-0,size=32G", "scsi1": "zfs:vm-101-disk-1,size=8G"}},
	), Settings{})
	assert.Regexp(t, `, 32 GiB disk/lvm$`, c.FormatSize(&c.VMs[0]))
	assert.Regexp(t, `, 32 GiB disk/lvm, 8 GiB disk/zfs$`, c.FormatSize(&c.VMs[1]))
}

func TestLocalStoragesLeaveRoomForOtherResources(t *testing.T) {
	w := world()
	for i := range maxDiskResources + 1 {
		name := fmt.Sprint("ssd.", i)
		w.Storages = append(w.Storages, &sim.Storage{Name: name, Type: "dir"})
		w.Guests = append(w.Guests, &sim.Guest{ID: 100 + i, Name: name, Node: "a", Mem: sim.GiB, Config: sim.Object{"scsi0": name + ":disk,size=1G"}})
	}
	c := read(t, w, Settings{})
	assert.Contains(t, c.Resources, "disk/ssd/0")
	assert.Equal(t, map[string]string{"ssd.50": "it has a local disk, and reseat counts the room on only 50 local storages"}, pinsOf(c))
}
