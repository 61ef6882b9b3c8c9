package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ablate/internal/disk"
	"ablate/internal/durable"
	"ablate/internal/usage"
	"ablate/trainer/media"
)

// finding is a file in a data folder, and what reading it showed.
type finding struct {
	File
	Checked bool   // it has been decoded to its end
	Useless string // why it is passed over
	Damage  string
}

const progressEvery = 5 * time.Second

// survey hashes a folder's files and, with check, decodes them; but neither twice.
func (s Scanner) survey(ctx context.Context, kind media.Kind, key, folder string, check bool) ([]finding, error) {
	found, err := walk(ctx, folder, kind)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		return nil, usage.Errorf("%s: there is no folder %s", key, folder)
	case err != nil:
		return nil, usage.Errorf("%s: %w", key, err)
	}

	memory := s.memoryOf(folder, kind)
	atPath, ofContent := map[Path]finding{}, map[string]finding{}
	for _, f := range memory.load() {
		atPath[f.Path] = f
		if f.Checked {
			ofContent[f.Hash] = f
		}
	}
	var pending []int
	for i, f := range found {
		if old, ok := atPath[f.Path]; ok && old.Size == f.Size && old.Stamp == f.Stamp {
			found[i] = old
		}
		if f := found[i]; f.Damage == "" && (f.Hash == "" || check && !f.Checked) {
			pending = append(pending, i)
		}
	}

	var lock sync.Mutex // of found, done and shown
	done, shown := 0, time.Now()
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 16)) // each may hold a decoded photo
	for _, i := range pending {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			f := examine(ctx, folder, found[i], kind, check, ofContent)
			lock.Lock()
			defer lock.Unlock()
			if found[i], done = f, done+1; time.Since(shown) > progressEvery {
				s.notify("%s: checked %d of %d new files", key, done, len(pending))
				memory.save(found)
				shown = time.Now()
			}
			return nil
		})
	}
	_ = group.Wait()
	if len(pending) > 0 {
		memory.save(found)
	}
	return found, ctx.Err()
}

func examine(ctx context.Context, folder string, f finding, kind media.Kind, check bool, known map[string]finding) finding {
	path := f.Path.in(folder)
	var err error
	if f.Hash == "" {
		f.Hash, err = shortHash(path)
	}
	if same, ok := known[f.Hash]; ok {
		f.Content, f.Checked, f.Useless = same.Content, true, same.Useless
	} else if check && err == nil {
		err = f.check(ctx, path, kind)
		f.Checked = err == nil
	}
	switch unsupported := new(media.UnsupportedError); {
	case err == nil:
	case errors.As(err, &unsupported):
		f.Checked, f.Useless = true, err.Error()
	case media.KindOfName(path) != kind && ctx.Err() == nil: // such as a download in progress
		f.Checked, f.Useless = f.Hash != "", "not readable, and not named as a picture or sound of this kind"
	default:
		f.Damage = cause(err)
	}
	return f
}

// check decodes a file to its end, and notes what reading parts of it will need.
func (f *finding) check(ctx context.Context, path string, kind media.Kind) error {
	if kind == media.PictureFile {
		_, err := media.ReadPicture(path)
		return err
	}
	sound, err := media.OpenSound(path, media.Index{})
	if err != nil {
		return err
	}
	defer sound.Close()
	f.Samples, f.Plain, f.Index = sound.Samples(), sound.Plain(), sound.Index
	if f.Onset, err = sound.Verify(ctx); err == nil && f.Onset < 0 {
		f.Useless = "digital silence"
	}
	return err
}

// shortHash is the half of a file's SHA-256 that manifests hold.
func shortHash(path string) (string, error) {
	hash, err := disk.Hash(path)
	if err != nil {
		return "", err
	}
	return hash[:32], nil
}

// memory is the file that keeps a folder's findings. It only saves time, so its errors are ignored.
type memory string

func (s Scanner) memoryOf(folder string, kind media.Kind) memory {
	if s.Cache == "" {
		return ""
	}
	name := sha256.Sum256(fmt.Appendln(nil, Version, kind, folder))
	return memory(filepath.Join(s.Cache, hex.EncodeToString(name[:12])+".files"))
}

func (m memory) load() (findings []finding) {
	file, err := os.Open(string(m))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	if gob.NewDecoder(file).Decode(&findings) != nil {
		return nil
	}
	return findings
}

// save leaves out damage, which may be a passing fault of the disk or of permissions.
func (m memory) save(findings []finding) {
	if m == "" {
		return
	}
	sound := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Damage != "" || f.Hash == "" })
	if os.MkdirAll(filepath.Dir(string(m)), 0o700) == nil {
		_ = durable.Write(string(m), func(w io.Writer) error { return gob.NewEncoder(w).Encode(sound) })
		_ = os.Chmod(string(m), 0o600) // the folder may be an open one of the user's
	}
}
