package media

import (
	"encoding/csv"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func shared(t testing.TB, path string) string {
	folder := os.Getenv("ABLATE_TEST_SHARED")
	if folder == "" {
		t.Skip("ABLATE_TEST_SHARED is not set")
	}
	return filepath.Join(folder, "data", path)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func opened(t testing.TB, path string) *Sound {
	t.Helper()
	s, err := OpenSound(path, Index{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func whole(t testing.TB, s *Sound) []float32 {
	t.Helper()
	samples := make([]float32, s.Samples())
	if err := s.Read(samples, 0); err != nil {
		t.Fatal(err)
	}
	return samples
}

func rms(sound []float32) float64 {
	sum := 0.0
	for _, v := range sound {
		sum += float64(v) * float64(v)
	}
	return math.Sqrt(sum / float64(len(sound)))
}

func TestOddFilesReadAsExpected(t *testing.T) {
	rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(shared(t, "odd/expected.csv")))))).ReadAll())
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			path := shared(t, "odd/"+row[0])
			near := func(column int, got, within float64) {
				if want := must(strconv.ParseFloat(row[column], 64)); !(math.Abs(got-want) <= within) {
					t.Errorf("%s is %g, want %g", rows[0][column], got, want)
				}
			}
			if row[0] == "clip.ogg" {
				if _, err := OpenSound(path, Index{}); !errors.As(err, new(*UnsupportedError)) || !strings.Contains(err.Error(), "Ogg") {
					t.Errorf("got %v, want Ogg refused by name", err)
				}
				return
			}
			if row[2] == "" {
				s := opened(t, path)
				native := make([]float32, s.Frames)
				if err := s.ReadNative(native, 0); err != nil {
					t.Fatal(err)
				}
				near(4, float64(s.Rate), 0)
				near(5, float64(s.Channels), 0)
				near(6, float64(s.Frames), 0)
				near(10, rms(native), 2e-5)
				near(10, rms(whole(t, s)), 2e-4)
				checkAnyPart(t, path)
				return
			}
			p := must(ReadPicture(path))
			width, height := p.Size()
			near(2, float64(width), 0)
			near(3, float64(height), 0)
			bounds := p.stored.Bounds()
			line := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
			var sums [4]float64
			for y := range bounds.Dy() {
				p.row(line, image.Pt(0, y))
				for i, v := range line.Pix {
					sums[i%4] += float64(v) / 255
				}
			}
			for c := range 3 {
				near(7+c, sums[c]/float64(width*height), 0.003)
			}
		})
	}
}

func TestRotatedPhotoIsItsSource(t *testing.T) {
	got := must(ReadPicture(shared(t, "odd/exif_rotated.jpg"))).Square(64)
	want := must(ReadPicture(shared(t, "images/n01514859_hen.jpg"))).Square(64)
	sum := 0.0
	for i := range got {
		sum += math.Abs(float64(got[i]) - float64(want[i]))
	}
	if mean := sum / float64(len(got)); mean > 2 {
		t.Errorf("they differ by %.1f levels on average", mean)
	}
}

func TestMP3IsAlignedWithItsSource(t *testing.T) {
	got, want := whole(t, opened(t, shared(t, "odd/clip.mp3"))), whole(t, opened(t, shared(t, "audio/rooster_2-81270-A.flac")))
	var dot float64
	for i := range got {
		dot += float64(got[i]*want[i]) / float64(len(got))
	}
	if likeness := dot / rms(got) / rms(want); likeness < 0.999 {
		t.Errorf("the correlation is %.4f", likeness)
	}
}

func TestDamageNeverPanics(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, path := range append(must(filepath.Glob(shared(t, "odd/*"))), shared(t, "responses/Basement.flac")) {
		for try := range 8 {
			content := must(os.ReadFile(path))
			content = content[:min(len(content), 12000)]
			for range 1 + try {
				content[r.IntN(min(len(content), 30<<try))] = byte(r.Uint32())
			}
			damaged := written(t, filepath.Base(path), content)
			if p, err := ReadPicture(damaged); err == nil && len(p.Square(8)) != 3*8*8 {
				t.Errorf("%s: a square of the wrong size", path)
			}
			if s, err := OpenSound(damaged, Index{}); err == nil {
				_, _ = s.Verify(t.Context())
				s.Close()
			}
		}
	}
}
