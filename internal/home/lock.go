package home

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"ablate/internal/durable"
	"ablate/internal/wait"
	"ablate/results/store"
)

// Some network file systems keep locks to each host, so there the holder also touches its file,
// and other hosts respect a file that is fresh.
const (
	touchEvery = 10 * time.Second
	staleAfter = 2 * time.Minute // NFS may show attributes that are a minute old
)

// Owner is the coordinator that holds a home, or last held it. Only the home's owner can read it.
type Owner struct {
	ID                 string `json:"id"` // new at each start
	Host               string `json:"host"`
	PID                int    `json:"pid"`
	Standing           bool   `json:"standing"`              // serve, rather than run
	Ready              bool   `json:"ready"`                 // Address answers
	Address            string `json:"address,omitempty"`     // Temporal's
	Namespace          string `json:"namespace,omitempty"`   // of an external server
	Token              string `json:"token,omitempty"`       // the embedded server's; empty with an external one
	Direct             string `json:"direct,omitempty"`      // where the workers of this host call it
	Key                string `json:"key,omitempty"`         // what they show there
	Door               string `json:"door,omitempty"`        // where those with a join code call it
	Open               bool   `json:"open,omitempty"`        // the user chose that address
	Checkpoints        string `json:"checkpoints,omitempty"` // the store's folder or URL, if it is not in the home
	Mark               string `json:"mark,omitempty"`        // what the home last marked that store with
	CheckpointsDeleted bool   `json:"bare,omitempty"`        // the home's own folder of them was missing, and no store has been marked since
	Dashboard          string `json:"dashboard,omitempty"`
	OOMKills           int    `json:"oom_kills"` // the host's count at the start
	Released           bool   `json:"released,omitempty"`
}

// Local reports whether the owner is on this host.
func (o Owner) Local() bool { return o.Host == hostname() }

func hostname() string {
	name, _ := os.Hostname() // uname does not fail
	return name
}

// ErrHeld is Acquire's error when another coordinator on this host holds the home.
var ErrHeld = errors.New("another coordinator holds the home")

// Lock is the right to coordinate a home. It ends with the process, however that ends.
type Lock struct {
	Owner Owner // at first, with the Address, Token, Door, Checkpoints and Mark of the previous owner
	// OutOfMemory says that this host's kernel has killed for lack of memory since the previous owner started here.
	OutOfMemory bool

	home Home
	file *flock.Flock
	stop context.CancelFunc

	mu        sync.Mutex
	confirmed time.Time // on the wall clock, which also runs while the machine sleeps
}

// Acquire takes the lock and records this host in it.
func (h Home) Acquire(standing bool) (*Lock, error) {
	if err := h.checkHost(); err != nil {
		return nil, err
	}
	file := h.lockFile()
	// Whoever asks if the lock is held takes it for an instant.
	brief, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	if locked, err := file.TryLockContext(brief, 5*time.Millisecond); !locked {
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, ErrHeld
		}
		return nil, fmt.Errorf("locking %s: %w", h, err)
	}
	previous, _ := h.lastOwner() // without one, there is nothing to carry over
	ctx, stop := context.WithCancel(context.Background())
	lock := &Lock{home: h, file: file, stop: stop, Owner: Owner{
		ID: rand.Text(), Host: hostname(), PID: os.Getpid(), Standing: standing, OOMKills: oomKills(),
		Address: previous.Address, Token: previous.Token, Checkpoints: previous.Checkpoints, Mark: previous.Mark,
		Door: previous.Door, Open: previous.Open,
	}}
	_, err := os.Lstat(h.Checkpoints()) // a mount point or a link would still be there
	lock.Owner.CheckpointsDeleted = previous.CheckpointsDeleted || errors.Is(err, os.ErrNotExist)
	lock.OutOfMemory = previous.Local() && lock.Owner.OOMKills > previous.OOMKills
	if err := lock.Publish(); err != nil {
		stop()
		return nil, errors.Join(err, file.Unlock())
	}
	go lock.keepFresh(ctx)
	return lock, nil
}

// Publish makes Owner known to other processes.
func (l *Lock) Publish() error {
	return durable.Replace(l.home.ownerFile(), l.home.ownerFile()+".new", 0o600, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(l.Owner)
	})
}

func (l *Lock) keepFresh(ctx context.Context) {
	for wait.Sleep(ctx, touchEvery, nil) {
		_ = l.Confirm() // the holder asks too
	}
}

// Confirm fails if another coordinator has taken the home, as one on another host may while this process is frozen.
// It is cheap, since it looks only when its last look is too old to rule that out.
func (l *Lock) Confirm() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().Round(0)
	if now.Sub(l.confirmed).Abs() < touchEvery || !l.file.Locked() {
		return nil
	}
	if owner, err := l.home.lastOwner(); err == nil && owner.ID != l.Owner.ID {
		return fmt.Errorf("%s has been taken over by process %d on host %s; this process leaves it alone", l.home, owner.PID, owner.Host)
	}
	l.confirmed = now
	_ = os.Chtimes(l.home.ownerFile(), now, now) // tried again soon
	return nil
}

// Release lets another process, on any host, take the home.
func (l *Lock) Release() error {
	l.stop()
	l.Owner.Released = true
	return errors.Join(l.Publish(), l.file.Unlock())
}

// Owner gives the coordinator that last held the home, if any, and whether it still does.
func (h Home) Owner() (owner Owner, running bool, err error) {
	owner, err = h.lastOwner()
	if errors.Is(err, os.ErrNotExist) {
		return Owner{}, false, nil
	}
	if err != nil {
		return Owner{}, false, err
	}
	running, err = h.held(owner)
	return owner, running, err
}

func (h Home) lockFile() *flock.Flock { return flock.New(h.path("lock"), flock.SetPermissions(0o600)) }

func (h Home) ownerFile() string { return h.path("coordinator.json") }

func (h Home) lastOwner() (owner Owner, err error) {
	text, err := os.ReadFile(h.ownerFile())
	if err != nil {
		return owner, err
	}
	if err := json.Unmarshal(text, &owner); err != nil {
		return owner, fmt.Errorf("%s is damaged; remove it if no coordinator is running: %w", h.ownerFile(), err)
	}
	return owner, nil
}

func (h Home) held(owner Owner) (bool, error) {
	if owner.Released {
		return false, nil
	}
	if !owner.Local() && store.OnNetwork(string(h)) {
		if info, err := os.Stat(h.ownerFile()); err == nil && time.Since(info.ModTime()) < staleAfter {
			return true, nil
		}
	}
	file := h.lockFile()
	free, err := file.TryRLock()
	if err != nil || !free {
		return err == nil, err
	}
	return false, file.Unlock()
}

// oomKills counts the processes that Linux has killed for lack of memory, also at a container's limit. Elsewhere it is 0.
func oomKills() (kills int) {
	counters, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	_, _ = fmt.Sscan(rest, &kills)
	return kills
}
