package store

import "golang.org/x/sys/unix"

func networked(info *unix.Statfs_t) bool { return info.Flags&unix.MNT_LOCAL == 0 }
