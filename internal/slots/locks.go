package slots

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
)

// gpuLocks keeps a GPU to one worker at a time, whichever homes and users the machine's workers have.
// A lock goes with its process, however that ends. A nil gpuLocks locks nothing.
type gpuLocks map[Slot]*os.File

// lockPath is the same for all who name this GPU. A mere number means the same only within one job,
// since SLURM may call each job's first GPU 0.
func lockPath(gpu Slot) string {
	if gpu.UUID != "" {
		return "/tmp/ablate-" + url.PathEscape(gpu.UUID) + ".lock"
	}
	return filepath.Join(os.TempDir(), "ablate-gpu-"+url.PathEscape(os.Getenv("SLURM_JOB_ID")+"-"+gpu.GPU)+".lock")
}

// take is false while another worker has the GPU. Where no lock can be made, the GPU is used without one.
func (l gpuLocks) take(gpu Slot) bool {
	if l == nil || l[gpu] != nil {
		return true
	}
	// Linux refuses O_CREAT on another user's file in /tmp.
	const flags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
	file, err := os.OpenFile(lockPath(gpu), flags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.OpenFile(lockPath(gpu), flags|os.O_CREATE, 0o444); err == nil {
			_ = file.Chmod(0o444) // whatever the umask; it fails if another user was first
		}
	}
	if err != nil {
		return true
	}
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		_ = file.Close() // it was only read
		return false
	}
	l[gpu] = file
	return true
}

// releaseIdle gives up the GPUs that no trial has a share of.
func (l gpuLocks) releaseIdle(r *room) {
	for gpu, file := range l {
		if r.gpus[gpu] == whole {
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // a child between fork and exec has the file too
			_ = file.Close()
			delete(l, gpu)
		}
	}
}
