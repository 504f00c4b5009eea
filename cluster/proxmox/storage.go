package proxmox

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

type storage struct {
	shared bool
	plugin string
	// resource is the name of the resource that stands for its room, if it is local.
	resource string
	// free has the bytes left on each node for which the storage is set up, or inactive.
	free map[string]int64
}

const inactive = -1

// maxDiskResources leaves the rest of a cluster's resources to its file.
const maxDiskResources = 50

func (s *survey) addStorage(r resource) {
	name := string(r.Storage)
	if s.storages[name] == nil {
		s.storages[name] = &storage{
			shared: bool(r.Shared), plugin: r.Plugin, free: map[string]int64{},
			resource: "disk/" + strings.ReplaceAll(name, ".", "/"), // a resource's name has no dot
		}
	}
	free := int64(inactive)
	if r.Status == "available" {
		free = max(r.MaxDisk.whole()-r.Disk.whole(), 0) / cluster.MiB * cluster.MiB
	}
	s.storages[name].free[string(r.Node)] = free
}

// serves reports whether a node has the storage. Only its configuration can tell of one that is unreachable.
func (st *storage) serves(n *node) bool {
	free, configured := st.free[n.Name]
	return configured && (free != inactive || !n.reachable())
}

// volume is a disk, a CD or a mount point.
type volume struct {
	key           string // such as scsi0
	storage, name string // a path has no storage
	properties    map[string]string
}

var volumeKey = regexp.MustCompile(`^(rootfs|(ide|sata|scsi|virtio|efidisk|tpmstate|unused|mp)\d+)$`)

func parseVolume(key string, value text) (v volume, ok bool) {
	if !volumeKey.MatchString(key) {
		return v, false
	}
	v = volume{key: key, properties: value.properties("volume")}
	v.name = v.properties["volume"] + v.properties["file"] // it has either
	if storage, name, found := strings.Cut(v.name, ":"); found && !strings.HasPrefix(v.name, "/") {
		v.storage, v.name = storage, name
	}
	return v, v.storage != "" || v.name != "none"
}

// hasLocalVolume reports whether a migration would copy some volume of the guest.
func (s *survey) hasLocalVolume(g *guest) bool {
	for key, value := range g.config {
		v, _ := parseVolume(key, value)
		if st := s.storages[v.storage]; st != nil && !st.shared {
			return true
		}
	}
	return false
}

// heedVolume pins the guest, or says what the volume needs of a node.
func (s *survey) heedVolume(g *guest, v volume, needs needs) {
	st := s.storages[v.storage]
	switch {
	case v.storage == "" && isTrue(v.properties["shared"]):
	case v.storage == "":
		g.pin("%s is %s, of its node", v.key, v.name)
	case st == nil:
		g.pin("%s is on storage %s, which is disabled or unknown", v.key, v.storage)
	default:
		needs.add(g, "storage "+v.storage, st.serves)
		if !st.shared {
			s.heedLocalVolume(g, v, st)
		}
	}
}

var (
	copyablePlugins = []string{"dir", "btrfs", "zfspool", "lvmthin", "lvm"}
	// Only these keep a container's snapshots.
	snapshotPlugins = []string{"btrfs", "zfspool"}
	// A linked clone's name begins with that of its base.
	linkedClone = regexp.MustCompile(`(^|/)base(vol)?-\d+-[^/]+/`)
)

func (s *survey) heedLocalVolume(g *guest, v volume, st *storage) {
	replicated := s.replicas[g.id] != nil && (v.properties["replicate"] == "" || isTrue(v.properties["replicate"]))
	keepsSnapshots := g.kind == qemu && replicated || g.kind == lxc && slices.Contains(snapshotPlugins, st.plugin)
	size, err := cluster.ParseBytes(strings.TrimSuffix(v.properties["size"], "B") + "B")
	switch {
	case strings.Contains(v.name, "-cloudinit"): // a few MiB, and no obstacle though it is a CD
	case v.properties["media"] == "cdrom":
		g.pin("%s has a CD image on the local storage %s", v.key, v.storage)
	case !slices.Contains(copyablePlugins, st.plugin):
		g.pin("%s is on the local storage %s, whose type %s cannot be copied", v.key, v.storage, st.plugin)
	case linkedClone.MatchString(v.name):
		g.pin("%s is a linked clone on the local storage %s", v.key, v.storage)
	case g.hasSnapshots && !keepsSnapshots:
		g.pin("it has snapshots, and %s is on the local storage %s", v.key, v.storage)
	case replicated: // the target has all but the latest changes
	case err != nil || size == 0:
		g.pin("%s is on the local storage %s, and its size is unknown", v.key, v.storage)
	default:
		s.countLocalDisk(g, st, roundUpToMiB(size))
	}
}

// countLocalDisk makes a resource of each local storage that guests may be copied
// to. A node has what is free there, and what its own guests take.
func (s *survey) countLocalDisk(g *guest, st *storage, size int64) {
	g.LocalDisk += size
	if len(st.free) == 1 {
		return
	}
	if _, known := s.resources[st.resource]; !known {
		if len(s.resources) == maxDiskResources {
			g.pin("it has a local disk, and reseat counts the room on only %d local storages", maxDiskResources)
			return
		}
		s.resources[st.resource] = cluster.Resource{Bytes: true}
		for _, n := range s.nodes {
			if free := st.free[n.Name]; free > 0 {
				n.Capacity.Set(st.resource, free)
			}
		}
	}
	host := s.nodeNamed[g.Node]
	host.Capacity.Set(st.resource, host.Capacity.Of(st.resource)+size)
	g.Size.Set(st.resource, g.Size.Of(st.resource)+size)
}
