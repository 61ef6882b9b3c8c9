package store

import "golang.org/x/sys/unix"

func networked(info *unix.Statfs_t) bool {
	const lustre, gpfs, beegfs, panfs, weka, gfs2 = 0x0bd00bd0, 0x47504653, 0x19830326, 0xaad7aaea, 0x18031977, 0x01161970
	switch uint32(info.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.V9FS_MAGIC, unix.OCFS2_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, // sshfs, GlusterFS and their like cannot be told from local ones
		lustre, gpfs, beegfs, panfs, weka, gfs2:
		return true
	}
	return false
}
