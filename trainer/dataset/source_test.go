package dataset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"ablate/internal/usage"
	"ablate/trainer/media"
	"ablate/trainer/params"
)

func small(seed int64) params.Config {
	c := params.Default()
	c.ImageSize, c.Seed = 64, seed
	return c
}

func pairs(n int, read func(*Pair, int) error) []Pair {
	all := make([]Pair, n)
	for i := range all {
		check(read(&all[i], i))
	}
	return all
}

func source(t testing.TB, m *Manifest, c params.Config, cache Cache) *Source {
	s := Open(m, c, cache)
	t.Cleanup(s.Close)
	return s
}

// resampled is a sound whose header says 22.05 kHz, so that it goes through the cache.
func resampled(sound []float32) []byte {
	file := media.EncodeWAV(sound)
	copy(file[24:], []byte{0x22, 0x56})
	return file
}

func TestEachPassHasEveryItemOnceInANewOrder(t *testing.T) {
	for _, n := range []int{1, 2, 3, 16, 17, 540} {
		var passes [2][]int
		for index := range 2 * n {
			passes[index/n] = append(passes[index/n], shuffled("test", 1, index, n))
		}
		if n > 3 && slices.Equal(passes[0], passes[1]) {
			t.Errorf("%d items come twice in one order", n)
		}
		for i, item := range slices.Sorted(slices.Values(passes[1])) {
			if i != item {
				t.Fatalf("%d items: %v", n, passes[1])
			}
		}
	}
}

func TestPairsDependOnTheSeedAndIndexAlone(t *testing.T) {
	f := folders(t, 30, 6)
	f.Responses = folders(t, 0, 2).Audio
	m := must(Scanner{}.Scan(t.Context(), f))
	wet := small(1)
	wet.Curriculum = "constant"
	one, two, inRooms := source(t, m, small(1), Cache{}), source(t, m, small(2), Cache{}), source(t, m, wet, Cache{})
	training, validation := pairs(40, one.Training), pairs(40, one.Validation)
	if !reflect.DeepEqual(validation, pairs(40, two.Validation)) || reflect.DeepEqual(training, pairs(40, two.Training)) {
		t.Error("the seed must change training and leave validation")
	}
	index := 7
	for pair, err := range Ahead(index, 40, 3, inRooms.Training) {
		if want := training[index]; err != nil || !slices.Equal(pair.Secret, want.Secret) || !slices.Equal(pair.Cover, want.Cover) {
			t.Fatalf("pair %d differs under a curriculum, or when read ahead (%v)", index, err)
		}
		for _, held := range validation {
			if slices.Equal(held.Secret, pair.Secret) || slices.Equal(held.Response, pair.Response) {
				t.Fatalf("pair %d trains on what is held out", index)
			}
		}
		index++
	}
	if index != 40 {
		t.Errorf("read up to %d", index)
	}
}

func TestCoversAreNeverSilentAndShortOnesArePadded(t *testing.T) {
	f := folders(t, 2, 0)
	f.ValAudio = t.TempDir()
	late := make([]float32, 900_000)
	late[880_000] = 0.5
	put(f.Audio+"/late.wav", media.EncodeWAV(late))
	put(f.ValAudio+"/late.wav", resampled(late))
	put(f.ValAudio+"/short.wav", media.EncodeWAV([]float32{0.5}))
	s := source(t, must(Scanner{}.Scan(t.Context(), f)), small(1), Cache{})
	padded := 0
	for _, pair := range append(pairs(10, s.Training), pairs(4, s.Validation)...) {
		if media.Silent(pair.Cover) || len(pair.Cover) != 16880 {
			t.Fatalf("a silent cover, or one of %d samples", len(pair.Cover))
		}
		if pair.Cover[0] == 0.5 && media.Silent(pair.Cover[1:]) {
			padded++
		}
	}
	if padded < 2 {
		t.Error("the short sound is not padded with zeros")
	}
}

func TestCacheChangesNothingAndStaysInItsBounds(t *testing.T) {
	f := folders(t, 20, 2)
	for n := range 4 {
		put(fmt.Sprint(f.Audio, "/slow", n, ".wav"), resampled(noise(n, 3000+9000*n)))
	}
	files := must(Scanner{}.Scan(t.Context(), f))
	for _, m := range []*Manifest{Synthetic(), files} {
		want := pairs(25, source(t, m, small(1), Cache{}).Training)
		for _, cache := range []Cache{{t.TempDir(), 1 << 30}, {t.TempDir(), 400_000}} {
			for _, state := range []string{"empty", "filled", "damaged"} {
				if !reflect.DeepEqual(pairs(25, source(t, m, small(1), cache).Training), want) {
					t.Fatalf("other pairs from a cache of %d bytes that is %s", cache.Bytes, state)
				}
				var total int64
				for _, path := range must(filepath.Glob(cache.Folder + "/*")) {
					file := must(os.OpenFile(path, os.O_RDWR, 0))
					size := must(file.Stat()).Size()
					for at := int64(5); state == "filled" && at < min(size, 2<<20); at += 30_000 {
						must(file.WriteAt([]byte("x"), at))
					}
					total += size
					check(file.Close())
				}
				if total == 0 || total > cache.Bytes {
					t.Fatalf("%d bytes in a cache of %d", total, cache.Bytes)
				}
			}
		}
	}
}

func TestCacheServesLaterTrialsAndEvictsOldData(t *testing.T) {
	f, cache := folders(t, 5, 0), Cache{t.TempDir(), 1 << 20}
	f.Audio = ""
	m := must(Scanner{}.Scan(t.Context(), f))
	pairs(5, source(t, m, small(1), cache).Training)
	check(os.RemoveAll(f.Images))
	if err := source(t, m, small(2), cache).Training(new(Pair), 0); err != nil {
		t.Errorf("a later trial went to the file: %v", err)
	}
	for n := range 6 {
		cache.slotFile(fmt.Sprint(n), 1000, 1000).close()
	}
	if left := must(os.ReadDir(cache.Folder)); len(left) != 3 {
		t.Errorf("%d slotFiles are left, and 3 fit", len(left))
	}
}

func TestFileChangedUnderATrialIsAnError(t *testing.T) {
	f := folders(t, 2, 2)
	m := must(Scanner{}.Scan(t.Context(), f))
	path := m.Images.Training[0].Path.in(f.Images)
	m.Images.Training[0].Stamp++ // touched, but the same
	check(source(t, m, small(1), Cache{}).Training(new(Pair), 0))
	put(path, picture(42))
	err := source(t, m, small(1), Cache{}).Training(new(Pair), 0)
	if wantAll(t, err, path, "has changed"); !usage.Is(err) {
		t.Errorf("%v would be retried", err)
	}
}

func TestAheadStopsAtTheFirstError(t *testing.T) {
	var seen []error
	for _, err := range Ahead(0, 100, 2, func(_ *Pair, index int) error { return map[int]error{3: os.ErrClosed}[index] }) {
		seen = append(seen, err)
	}
	if len(seen) != 4 || !errors.Is(seen[3], os.ErrClosed) {
		t.Errorf("got %v", seen)
	}
}

func BenchmarkPair(b *testing.B) {
	folder := os.Getenv("ABLATE_TEST_SHARED")
	if folder == "" {
		b.Skip("ABLATE_TEST_SHARED is not set")
	}
	files := must(Scanner{}.Scan(b.Context(), Folders{Images: folder + "/data/images", Audio: folder + "/data/audio"}))
	for name, m := range map[string]*Manifest{"real": files, "synthetic": Synthetic()} {
		for state, cache := range map[string]Cache{"decoded": {}, "cached": {b.TempDir(), 1 << 30}} {
			b.Run(name+"/"+state, func(b *testing.B) {
				s, pair := source(b, m, small(1), cache), new(Pair)
				for i := 0; cache.Bytes > 0 && i < 500; i++ {
					check(s.Training(pair, i))
				}
				for i := 0; b.Loop(); i++ {
					check(s.Training(pair, i%500))
				}
			})
		}
	}
}
