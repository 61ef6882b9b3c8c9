package join

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ablate/internal/disk"
	"ablate/internal/durable"
	"ablate/internal/home"
	"ablate/internal/usage"
)

// Invitation is what a home keeps of a code, in a file of its own. The code cannot be made from it.
type Invitation struct {
	ID        string
	Role      Role
	Addresses []string
	Created   time.Time
	Expires   time.Time `json:",omitzero"`
	Digest    string    // of the secret
}

func (i Invitation) expired() bool { return !i.Expires.IsZero() && time.Now().After(i.Expires) }

func folder(h home.Home) string { return filepath.Join(string(h), "join") }

func invitationFile(h home.Home, id string) string {
	return filepath.Join(folder(h), filepath.Base(id)+".json")
}

// Invite makes a code, which a running coordinator accepts at once. A lifetime of 0 has no end.
func Invite(h home.Home, role Role, addresses []string, lifetime time.Duration) (Code, error) {
	key, err := keyOf(h)
	if err != nil {
		return Code{}, err
	}
	code := Code{Role: role, Addresses: addresses, pin: pinOf(key.Public().(ed25519.PublicKey))}
	_, _ = rand.Read(code.secret[:]) // it does not fail
	return code, save(h, Invitation{ID: code.ID(), Role: role, Addresses: addresses, Created: time.Now(), Digest: digestOf(code.secret[:])}, lifetime)
}

// Renew counts a code's lifetime from now.
func Renew(h home.Home, id string, lifetime time.Duration) error {
	invitation, err := load(h, id)
	if err != nil {
		return err
	}
	return save(h, invitation, lifetime)
}

// Revoke ends a code. Its holders are turned away within seconds.
func Revoke(h home.Home, id string) error {
	err := os.Remove(invitationFile(h, id))
	if errors.Is(err, fs.ErrNotExist) {
		return usage.Errorf("%s has no such code; `ablate invite --list` shows their ids", h)
	} else if err != nil {
		return err
	}
	return durable.SyncFolder(folder(h))
}

// Invitations lists the codes that are valid, oldest first.
func Invitations(h home.Home) (valid []Invitation, err error) {
	entries, _ := os.ReadDir(folder(h)) // there may be none yet
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			invitation, err := load(h, id)
			if err != nil {
				return nil, err
			}
			if !invitation.expired() {
				valid = append(valid, invitation)
			}
		}
	}
	slices.SortFunc(valid, func(a, b Invitation) int { return a.Created.Compare(b.Created) })
	return valid, nil
}

func save(h home.Home, invitation Invitation, lifetime time.Duration) error {
	if invitation.Expires = (time.Time{}); lifetime != 0 {
		invitation.Expires = time.Now().Add(lifetime)
	}
	path := invitationFile(h, invitation.ID)
	if err := durable.Replace(path, path+".new", 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(invitation) }); err != nil {
		return err
	}
	return durable.SyncFolder(folder(h))
}

func load(h home.Home, id string) (invitation Invitation, err error) {
	text, err := os.ReadFile(invitationFile(h, id))
	if err == nil && json.Unmarshal(text, &invitation) != nil {
		err = fmt.Errorf("%s is damaged; remove it", invitationFile(h, id))
	}
	return invitation, err
}

// errRefused is why a secret gives no role. Any other error is the home's, and may pass.
var errRefused = errors.New("the coordinator does not accept this join code")

func roleOf(h home.Home, secret []byte) (Role, error) {
	switch invitation, err := load(h, idOf(secret)); {
	case errors.Is(err, fs.ErrNotExist), err == nil && subtle.ConstantTimeCompare([]byte(invitation.Digest), []byte(digestOf(secret))) != 1:
		return "", fmt.Errorf("%w: it has been revoked", errRefused)
	case err == nil && invitation.expired():
		return "", fmt.Errorf("%w: it has expired", errRefused)
	default:
		return invitation.Role, err
	}
}

// keyOf gives the door's key, which the first to ask makes.
func keyOf(h home.Home) (ed25519.PrivateKey, error) {
	path := filepath.Join(folder(h), "key")
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(path); err == nil {
			seed, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, err
	} else if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is damaged; remove it, and invite everyone again", path)
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

func makeKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if disk.Exists(path) {
		return nil
	}
	return durable.Replace(path, path+".new", 0o600, func(w io.Writer) error {
		_, err := io.CopyN(w, rand.Reader, ed25519.SeedSize)
		return err
	})
}
