package activities

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"ablate/activities/supervisor"
	"ablate/internal/disk"
)

// supervisors are those that run no trial now.
type supervisors struct {
	mu   sync.Mutex
	idle []*supervisor.Supervisor
}

// take returns a supervisor whose scratch folder is ready for an attempt.
func (pool *supervisors) take() (k *supervisor.Supervisor, err error) {
	pool.mu.Lock()
	if last := len(pool.idle) - 1; last >= 0 {
		k, pool.idle = pool.idle[last], pool.idle[:last]
	}
	pool.mu.Unlock()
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

func (pool *supervisors) put(k *supervisor.Supervisor) {
	if os.RemoveAll(string(scratchOf(k))) != nil || k.Lost() {
		k.Close()
		return
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, k)
}

func (pool *supervisors) close() {
	for _, k := range pool.idle {
		k.Close()
	}
	pool.idle = nil
}

// scratch is the folder of one attempt.
type scratch string

func scratchOf(k *supervisor.Supervisor) scratch { return scratch(filepath.Join(k.Scratch, "trial")) }

func (s scratch) checkpoint() string { return filepath.Join(string(s), "checkpoint") }
func (s scratch) media() string      { return filepath.Join(string(s), "media") }
func (s scratch) logged() string     { return filepath.Join(string(s), "logged") }

func (s scratch) create() error {
	if err := errors.Join(os.Mkdir(string(s), 0o777), os.Mkdir(s.checkpoint(), 0o777), os.Mkdir(s.media(), 0o777)); err != nil {
		return err
	}
	return s.checkRoom()
}

func (s scratch) checkRoom() error {
	if disk.Full(string(s)) {
		return fmt.Errorf("the disk of %s is full: free some space, or set TMPDIR", os.TempDir())
	}
	return nil
}
