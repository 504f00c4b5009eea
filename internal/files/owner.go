//go:build !windows

package files

import (
	"os"
	"syscall"
)

// noFollow has a file opened only if it is not a symbolic link.
const noFollow = syscall.O_NOFOLLOW

// copyOwner gives f the owner and the group of the file at path, as far as the
// process may: only root gives a file away, but any member may set its group.
func copyOwner(f *os.File, path string) {
	if uid, gid, ok := ownerOf(path); ok && f.Chown(uid, gid) != nil {
		_ = f.Chown(-1, gid)
	}
}

// giveAway gives a file that root has made to the owner of its folder.
func giveAway(f *os.File, dir string) {
	if uid, gid, ok := ownerOf(dir); ok && uid != 0 && os.Geteuid() == 0 {
		_ = f.Chown(uid, gid) // not every file system has owners
	}
}

func ownerOf(path string) (uid, gid int, ok bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return int(stat.Uid), int(stat.Gid), err == nil
}

// isBare reports whether f is an empty regular file with no other name, so that
// a change of its owner gives nothing else away.
func isBare(f *os.File) bool {
	var stat syscall.Stat_t
	err := syscall.Fstat(int(f.Fd()), &stat)
	return err == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Size == 0 && stat.Nlink == 1
}
