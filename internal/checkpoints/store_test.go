package checkpoints

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

var written = time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC)

// saved returns a store with one checkpoint, and the path of its file.
func saved(t *testing.T) (store *Store, key, file string) {
	dir, location := t.TempDir(), t.TempDir()
	weights := filepath.Join(dir, "epoch=3", "wéights")
	check(t, os.Mkdir(filepath.Dir(weights), 0o755), os.WriteFile(weights, bytes.Repeat([]byte("w"), 700), 0o755),
		os.Chtimes(weights, written, written), os.Symlink(weights, filepath.Join(dir, "last")))
	store, key = must(Open(t.Context(), location)), Key("trial", 1, "claim", 1, 30)
	check(t, store.Save(t.Context(), key, dir), os.RemoveAll(dir))
	return store, key, filepath.Join(location, key)
}

func TestRestoreGivesTheFolderBack(t *testing.T) {
	store, key, _ := saved(t)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "stale"), nil, 0o644), store.Restore(t.Context(), key, dir))
	info := must(os.Stat(filepath.Join(dir, "last")))
	if info.Size() != 700 || info.Mode()&0o100 == 0 || !info.ModTime().Equal(written) || len(must(os.ReadDir(dir))) != 2 {
		t.Errorf("restored %v, and the link leads to %v of %v", must(os.ReadDir(dir)), info, info.ModTime())
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	store, key, file := saved(t)
	sound, dir, random := must(os.ReadFile(file)), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for i := range 600 {
		damaged, at := slices.Clone(sound), random.IntN(len(sound))
		if i < 200 {
			at = len(sound) - 1 - i/2 // each byte of the trailer
		}
		if i%2 == 0 {
			damaged = damaged[:at]
		} else {
			damaged[at] ^= 1 << random.IntN(8)
		}
		check(t, os.WriteFile(file, damaged, 0o644))
		if err := store.Restore(t.Context(), key, dir); !errors.Is(err, ErrDamaged) || len(must(os.ReadDir(dir))) > 0 {
			t.Fatalf("damage %d at byte %d of %d gave %v", i, at, len(sound), err)
		}
	}
}

func TestOnlyALostFileIsDamage(t *testing.T) {
	store, key, file := saved(t)
	archive := must(os.ReadFile(file))
	archive = archive[:len(archive)/512*512]
	digest := sha256.New()
	digest.Write(archive)
	check(t, os.WriteFile(file, fmt.Appendf(archive, trailer, format+1, seal(digest, format+1)), 0o644))
	if err := store.Restore(t.Context(), key, t.TempDir()); errors.Is(err, ErrDamaged) || !strings.Contains(fmt.Sprint(err), "newer ablate") {
		t.Errorf("a newer format gave %v", err)
	}
	check(t, store.Delete(t.Context(), key, key))
	if err := store.Restore(t.Context(), key, t.TempDir()); !errors.Is(err, ErrDamaged) {
		t.Errorf("a missing file gave %v", err)
	}
	check(t, os.Remove(store.location)) // only an empty folder can be removed
	if err := store.Restore(t.Context(), key, t.TempDir()); err == nil || errors.Is(err, ErrDamaged) {
		t.Errorf("a missing store gave %v", err)
	}
}

// A worker can send any archive. Trying such a one again would be no use.
func TestAnArchiveThatLeadsOutOrSwellsIsDamaged(t *testing.T) {
	for _, headers := range [][]tar.Header{
		{{Name: "../outside"}},
		{{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "up/outside"}},
		{{Name: "hard", Typeflag: tar.TypeLink, Linkname: "../outside"}},
		{{Name: "sparse", PAXRecords: map[string]string{"GNU_sparse.major": "0", "GNU_sparse.minor": "1", "GNU_sparse.size": "9999", "GNU_sparse.numblocks": "0"}}},
	} {
		var plain bytes.Buffer
		w := tar.NewWriter(&plain)
		for _, header := range headers {
			check(t, w.WriteHeader(&header))
		}
		check(t, w.Close())
		archive, digest := bytes.ReplaceAll(plain.Bytes(), []byte("GNU_"), []byte("GNU.")), sha256.New() // Go writes no sparse file
		digest.Write(archive)
		if err := Unpack(bytes.NewReader(fmt.Appendf(archive, trailer, format, seal(digest, format))), t.TempDir()); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s gave %v", headers[0].Name, err)
		}
	}
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	location := t.TempDir()
	err := must(Open(t.Context(), location)).Save(t.Context(), Key("trial", 1, "claim", 1, 1), filepath.Join(location, "missing"))
	if left := must(os.ReadDir(location)); !errors.Is(err, ErrUnreadable) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestWrittenLeavesOutWhatIsLaterOrForeign(t *testing.T) {
	store, first, file := saved(t)
	later, other, notes := Key("trial", 3, "claim", 1, 60), Key("other", 1, "claim", 1, 1), filepath.Join(filepath.Dir(file), "1-1-step30.txt")
	const untagged = "trial/2-1-step60.tar" // as the first release named them
	for _, key := range []string{untagged, later, other} {
		check(t, store.Save(t.Context(), key, t.TempDir()))
	}
	check(t, os.WriteFile(file+".partial", nil, 0o644), os.WriteFile(notes, nil, 0o644))
	if keys := must(store.Written(t.Context(), "trial", 2)); !slices.Equal(keys, []string{first, first + ".partial", untagged}) {
		t.Errorf("listed %v", keys)
	}
	check(t, store.Delete(t.Context(), "trial/1-1-step30.txt"))
	must(os.Stat(notes))
}

func TestAMarkTellsAStoreFromOthers(t *testing.T) {
	location := t.TempDir()
	store, other := must(Open(t.Context(), location)), must(Open(t.Context(), t.TempDir()))
	check(t, store.Mark(t.Context(), "before"), store.Mark(t.Context(), "now"), store.CheckMark(t.Context(), "now"))
	if other.CheckMark(t.Context(), "now") == nil || store.CheckMark(t.Context(), "before") == nil {
		t.Error("another store, or an old copy, passes for the marked one")
	}
	if check(t, store.Mounted(t.Context())); other.Mounted(t.Context()) == nil {
		t.Error("an empty folder passes for a marked one")
	}
}
