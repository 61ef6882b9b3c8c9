package activities

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"ablate/activities/supervisor"
)

// leastRoom is the free space below which a disk counts as full.
const leastRoom = 16 << 20

// supervisors are those that run no trial now.
type supervisors struct {
	mu   sync.Mutex
	idle []*supervisor.Supervisor
}

// take returns a supervisor whose scratch folder is ready for an attempt.
func (ks *supervisors) take() (k *supervisor.Supervisor, err error) {
	ks.mu.Lock()
	if last := len(ks.idle) - 1; last >= 0 {
		k, ks.idle = ks.idle[last], ks.idle[:last]
	}
	ks.mu.Unlock()
	if k == nil {
		if k, err = supervisor.Start(); err != nil {
			return nil, err
		}
	}
	if err := scratchOf(k).create(); err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

func (ks *supervisors) put(k *supervisor.Supervisor) {
	if os.RemoveAll(string(scratchOf(k))) != nil || k.Lost() {
		k.Close()
		return
	}
	ks.mu.Lock()
	defer ks.mu.Unlock()
	ks.idle = append(ks.idle, k)
}

func (ks *supervisors) close() {
	for _, k := range ks.idle {
		k.Close()
	}
	ks.idle = nil
}

// scratch is the folder of one attempt.
type scratch string

func scratchOf(k *supervisor.Supervisor) scratch { return scratch(filepath.Join(k.Scratch, "trial")) }

func (s scratch) checkpoint() string { return filepath.Join(string(s), "checkpoint") }
func (s scratch) media() string      { return filepath.Join(string(s), "media") }

func (s scratch) create() error {
	if err := errors.Join(os.Mkdir(string(s), 0o777), os.Mkdir(s.checkpoint(), 0o777), os.Mkdir(s.media(), 0o777)); err != nil {
		return err
	}
	return s.checkRoom()
}

func (s scratch) checkRoom() error {
	if isFull(string(s)) {
		return fmt.Errorf("the disk of %s is full: free some space, or set TMPDIR", os.TempDir())
	}
	return nil
}

func isFull(dir string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom
}

func (s scratch) write(name string, content []byte) (path string, err error) {
	path = filepath.Join(string(s), name)
	return path, os.WriteFile(path, content, 0o666)
}
