package media

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func FuzzWAV(f *testing.F) {
	for width := 1; width <= 4; width++ {
		f.Add(wavFile(11025*width, 1+width%2, width, 40, tone(700)))
	}
	floats := wavFile(44100, 2, 4, 40, tone(700))
	floats[20] = wavFloat
	f.Add(floats)
	fuzzSound(f, ".wav")
}

func FuzzFLAC(f *testing.F) { fuzzSound(f, ".flac") }

func FuzzMP3(f *testing.F) { fuzzSound(f, ".mp3") }

// fuzzSound requires that a file is refused or gives finite samples, in little memory whatever its header
// claims, and that a part of it is the same when it is read alone.
func fuzzSound(f *testing.F, extension string) {
	for _, seed := range must(filepath.Glob("testdata/*" + extension)) {
		f.Add(must(os.ReadFile(seed)))
	}
	path := filepath.Join(f.TempDir(), "sound"+extension)
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		defer func(before uint64) {
			if used := allocated() - before; used > 256<<20 {
				t.Errorf("%d bytes took %d MiB", len(content), used>>20)
			}
		}(allocated())
		s, err := OpenSound(path, Index{})
		if err != nil {
			if strings.Contains(err.Error(), "runtime error") {
				t.Fatalf("the header is refused only by a panic: %v", err)
			}
			return
		}
		defer s.Close()
		start := make([]float32, min(s.Samples(), 8000))
		if s.Read(start, 0) != nil {
			return
		}
		if slices.ContainsFunc(start, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
			t.Fatal("a sample is not finite")
		}
		again := must(OpenSound(path, s.Index))
		defer again.Close()
		offset := len(start) * 2 / 3
		part := make([]float32, len(start)-offset)
		if again.Read(part, int64(offset)) == nil && !slices.Equal(part, start[offset:]) {
			t.Fatalf("the samples from %d on differ when they are read alone", offset)
		}
		_ = again.Read(part, s.Samples()-min(s.Samples(), 100)) // the end, which damage may hide
	})
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

// Any bytes give one of EXIF's orientations, and the same one in each container that they are put in.
func FuzzEXIF(f *testing.F) {
	const exif = "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	containers := map[string]string{
		"jpeg": "\xff\xd8\xff\xe0\x00\x02\xff\xe1\xff\xff",
		"png":  "\x89PNG\r\n\x1a\n\x00\x00\xff\xffeXIf",
		"webp": "RIFF\x00\x00\x00\x00WEBPEXIF\xff\xff\x00\x00",
	}
	f.Add([]byte(exif))
	f.Add([]byte("II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x03\x00\x00\x00"))
	for _, head := range containers {
		f.Add([]byte(head + exifPrefix + exif))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		want := tiffOrientation(bytes.NewReader(content))
		for format, head := range containers {
			if got := readOrientation(bytes.NewReader(content), format); !slices.Contains(orientations[:], got) {
				t.Errorf("as a %s file it gives %+v", format, got)
			}
			if got := readOrientation(strings.NewReader(head+exifPrefix+string(content)), format); got != want {
				t.Errorf("inside a %s file it gives %+v, and alone %+v", format, got, want)
			}
		}
	})
}
