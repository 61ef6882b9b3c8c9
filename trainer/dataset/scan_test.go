package dataset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/trainer/media"
	"ablate/trainer/random"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func put(path string, content []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, content, 0o666))
}

func picture(n int) []byte {
	var file bytes.Buffer
	check(png.Encode(&file, media.Image(random.Fill(3*8*8, 1, random.New(fmt.Sprint(n)).Uniform))))
	return file.Bytes()
}

func noise(n, samples int) []float32 {
	return random.Fill(samples, 0.5, random.New(fmt.Sprint(n)).Signed)
}

// folders makes pictures and sounds named by their numbers.
func folders(t testing.TB, pictures, sounds int) Folders {
	root := t.TempDir()
	f := Folders{Images: filepath.Join(root, "images"), Audio: filepath.Join(root, "audio")}
	for n := range pictures {
		put(filepath.Join(f.Images, fmt.Sprint(n, ".png")), picture(n))
	}
	for n := range sounds {
		put(filepath.Join(f.Audio, fmt.Sprint(n, ".wav")), media.EncodeWAV(noise(n, 30000)))
	}
	return f
}

func noting(notices *[]string) Scanner {
	return Scanner{Notify: func(n string) { *notices = append(*notices, n) }}
}

func wantAll(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q lacks %q", fmt.Sprint(got), part)
		}
	}
}

func TestSplitIsDisjointStableAndNeverEmpty(t *testing.T) {
	all := must(Scanner{}.Scan(t.Context(), folders(t, 300, 2)))
	held := byHash(all.Images.Validation)
	if n := len(held); n < 15 || n > 45 || n+all.TrainingImages() != 300 {
		t.Errorf("%d held out and %d to train on", n, all.TrainingImages())
	}
	fewer := must(Scanner{}.Scan(t.Context(), folders(t, 100, 2)))
	for i, f := range slices.Concat(fewer.Images.Validation, fewer.Images.Training) {
		if _, was := held[f.Hash]; was != (i < len(fewer.Images.Validation)) {
			t.Errorf("%s changes sides when files are added", f.Path)
		}
	}
	for _, files := range [][]File{all.Images.Training[:2], all.Images.Validation[:2]} {
		if training, validation := split(files); len(training) != 1 || len(validation) != 1 || training[0].Hash == validation[0].Hash {
			t.Errorf("two files split as %v and %v", training, validation)
		}
	}
}

func TestClutterDoesNotChangeTheData(t *testing.T) {
	clean := must(Scanner{}.Scan(t.Context(), folders(t, 12, 3)))
	f := folders(t, 9, 3)
	put(f.Images+"/deep/er/NINE.JPG", picture(9))
	put(f.Images+"/no extension", picture(10))
	elsewhere := t.TempDir()
	put(elsewhere+"/100% été.png", picture(11))
	check(os.Symlink(elsewhere, f.Images+"/linked"))
	check(os.Symlink(f.Images, f.Images+"/deep/loop"))
	check(os.Symlink("/not/mounted", f.Images+"/more-photos"))
	put(f.Images+"/copy.png", picture(3))
	put(f.Images+"/._0.png", []byte("resource fork"))
	put(f.Images+"/.thumbnails/a.png", picture(50))
	put(f.Images+"/labels.csv", []byte("a,b"))
	put(f.Images+"/51.png.part", picture(51)[:60])
	put(f.Images+"/narration.wav", media.EncodeWAV(noise(1, 10)))
	put(f.Audio+"/quiet.wav", media.EncodeWAV(make([]float32, 100)))
	put(f.Audio+"/song.ogg", []byte("OggS"))
	var notices []string
	m := must(noting(&notices).Scan(t.Context(), f))
	if m.Fingerprint() != clean.Fingerprint() {
		t.Error(m.Difference(clean))
	}
	wantAll(t, notices, "quiet.wav", "digital silence", "song.ogg", "Ogg is not supported", "1 file with the same content", "more-photos")
}

func TestManifestSurvivesJSON(t *testing.T) {
	m := must(Scanner{}.Scan(t.Context(), folders(t, 2, 2)))
	m.Images.Training[0].Path = "a b/caf\xe9 100%?#.png"
	text := must(json.Marshal(m))
	if back := must(Parse(text)); back.Images.Training[0].Path != m.Images.Training[0].Path || back.Fingerprint() != m.Fingerprint() {
		t.Errorf("got %+v", back)
	}
	_, err := Parse([]byte(`{"version": 2, "images": 5}`))
	wantAll(t, err, "format 2", "upgrade")
}

func TestBadFoldersAreUsageErrors(t *testing.T) {
	for want, spoil := range map[string]func(f *Folders){
		"there is no folder":        func(f *Folders) { f.Audio += "s" },
		"not a directory":           func(f *Folders) { f.Audio += "/0.wav" },
		"has no usable pictures":    func(f *Folders) { f.Images = f.Audio },
		"has one picture":           func(f *Folders) { put(f.Images+"/1.png", picture(0)) },
		"none to train on":          func(f *Folders) { f.ValImages = f.Images },
		"needs data.responses":      func(f *Folders) { f.ValResponses = f.Audio },
		`cut.PNG": `:                func(f *Folders) { put(f.Images+"/cut.PNG", picture(7)[:100]) },
		`cut.wav": the file is cut`: func(f *Folders) { put(f.Audio+"/cut.wav", media.EncodeWAV(noise(0, 99))[:99]) },
		`link.png": no such file`:   func(f *Folders) { check(os.Symlink("gone", f.Images+"/link.png")) },
	} {
		f := folders(t, 2, 2)
		spoil(&f)
		_, err := Scanner{}.Scan(t.Context(), f)
		if wantAll(t, err, want); !usage.Is(err) {
			t.Errorf("%v is not a usage error", err)
		}
	}
}

func TestValidationFolderIsKeptOutOfTraining(t *testing.T) {
	f := folders(t, 5, 2)
	f.ValImages = f.Images + "/val"
	put(f.ValImages+"/a.png", picture(0))
	put(f.ValImages+"/b.png", picture(99))
	m := must(Scanner{}.Scan(t.Context(), f))
	wantAll(t, m.Describe(), "4+2 pictures")
	if again := must(Scanner{}.Rescan(t.Context(), m, f)); again.Fingerprint() != m.Fingerprint() {
		t.Error(again.Difference(m))
	}
}

func TestNothingIsReadTwiceButChangesAreSeen(t *testing.T) {
	f, s := folders(t, 2, 2), Scanner{Cache: t.TempDir()}
	first := must(s.Scan(t.Context(), f))
	memory := s.memoryOf(f.Audio, media.SoundFile)
	findings := memory.load()
	findings[0].Hash = strings.Repeat("0", 32)
	memory.save(findings)
	marked := must(s.Scan(t.Context(), f))
	wantAll(t, marked.Difference(first), "0.wav") // the mark is back, so the file was not hashed

	path := f.Audio + "/1.wav"
	before := must(os.Stat(path)).ModTime()
	for old := findings[1].Stamp; old == must(walk(t.Context(), f.Audio, media.SoundFile))[1].Stamp; { // until the clock ticks
		put(path, media.EncodeWAV(noise(77, 30000)))
		check(os.Chtimes(path, before, before))
	}
	wantAll(t, must(s.Scan(t.Context(), f)).Difference(marked), "data.audio: 1 file new or changed", "1.wav")
}

func TestRescanKeepsTheStoredList(t *testing.T) {
	f := folders(t, 6, 2)
	stored := must(Scanner{}.Scan(t.Context(), f))
	bigger := f
	bigger.Images = folders(t, 7, 0).Images
	if m := must(Scanner{}.Rescan(t.Context(), stored, bigger)); m.Fingerprint() == stored.Fingerprint() {
		t.Error("another folder was taken for the stored one")
	}

	check(os.Rename(f.Images+"/0.png", f.Images+"/zero.png"))
	put(f.Images+"/new.png", picture(6))
	put(f.Images+"/still arriving.png", nil)
	check(os.Rename(f.Images, f.Images+"-moved"))
	f.Images += "-moved"
	var notices []string
	m := must(noting(&notices).Rescan(t.Context(), stored, f))
	if m.Fingerprint() != stored.Fingerprint() {
		t.Error(m.Difference(stored))
	}
	wantAll(t, notices, "2 files added", "new.png", "--refresh-data")
	wantAll(t, m.Images, "zero.png")

	check(os.Remove(f.Images + "/still arriving.png"))
	check(os.Remove(f.Images + "/3.png"))
	wantAll(t, must(Scanner{}.Rescan(t.Context(), stored, f)).Difference(stored), `gone or changed ("3.png")`)
}

func TestLocateChecksAnotherCopy(t *testing.T) {
	m := must(Scanner{}.Scan(t.Context(), folders(t, 4, 2)))
	other := folders(t, 5, 2)
	root := filepath.Dir(other.Images)
	if here := must(Scanner{}.Locate(t.Context(), m, root)); here.Folders != other || here.Fingerprint() != m.Fingerprint() {
		t.Errorf("located at %+v", here.Folders)
	}
	put(other.Audio+"/1.wav", media.EncodeWAV(noise(9, 30000)))
	_, err := Scanner{}.Locate(t.Context(), m, root)
	wantAll(t, err, "data.audio", "differs", "1.wav")
}
