package media

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mewkiz/flac"
)

// wavFile has integer samples of any width, from signal(channel, seconds).
func wavFile(rate, channels, width, frames int, signal func(int, float64) float64) []byte {
	file := WAVHeader(0)
	for i := range frames * channels {
		v := int64(signal(i%channels, float64(i/channels)/float64(rate)) * float64(int64(1)<<(8*width-1)))
		if width == 1 {
			v += 128
		}
		file = append(file, le.AppendUint64(nil, uint64(v))[:width]...)
	}
	le.PutUint32(file[4:], uint32(len(file)-8))
	le.PutUint16(file[22:], uint16(channels))
	le.PutUint32(file[24:], uint32(rate))
	le.PutUint32(file[28:], uint32(rate*channels*width))
	le.PutUint16(file[32:], uint16(channels*width))
	le.PutUint16(file[34:], uint16(8*width))
	le.PutUint32(file[40:], uint32(len(file)-44))
	return file
}

func tone(hertz float64) func(int, float64) float64 {
	return func(_ int, t float64) float64 { return 0.5 * math.Sin(2*math.Pi*hertz*t) }
}

// varied goes through silence, tones, coarse steps and full-scale noise, which FLAC codes in different ways.
func varied() func(int, float64) float64 {
	r := rand.New(rand.NewPCG(5, 6))
	return func(channel int, t float64) float64 {
		switch note := 0.4 * math.Sin(2*math.Pi*(300+t*40)*t); int(t*4) % 5 {
		case 0:
			return note + 0.002*r.NormFloat64()*float64(channel)
		case 1:
			return 0
		case 2:
			return 1.99*r.Float64() - 1
		case 3:
			return math.Round(note*64) / 64
		default:
			return note*float64(1-channel%2) + 0.01*r.NormFloat64()
		}
	}
}

// checkAnyPart requires that cuts, from a file opened anew or not, are those of the whole to the bit.
func checkAnyPart(t *testing.T, path string) {
	t.Helper()
	s := opened(t, path)
	all, r := whole(t, s), rand.New(rand.NewPCG(7, 8))
	for try := range 12 {
		if try%2 == 0 {
			s = must(OpenSound(path, s.Index))
			defer s.Close()
		}
		offset, got := r.IntN(len(all)), make([]float32, 1+r.IntN(9000))
		if try == 4 {
			offset = len(all) - 1
		}
		want := make([]float32, len(got))
		copy(want, all[offset:])
		if err := s.Read(got, int64(offset)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d samples at %d differ from the whole's (%v)", len(got), offset, err)
		}
	}
}

func TestResamplingKeepsTonesAndDropsAliases(t *testing.T) {
	for _, rate := range []int{8000, 11025, 16000, 22051, 48000, 96000} {
		path := written(t, "a.wav", wavFile(rate, 2, 3, rate/4, tone(3000)))
		got := whole(t, opened(t, path))
		if len(got) < 11022 || len(got) > 11025 {
			t.Fatalf("%d Hz: a quarter of a second has %d samples", rate, len(got))
		}
		for i := 500; i < len(got)-500; i++ {
			if want := tone(3000)(0, float64(i)/44100); math.Abs(float64(got[i])-want) > 2e-4 {
				t.Fatalf("%d Hz: sample %d is %g, want %g", rate, i, got[i], want)
			}
		}
		checkAnyPart(t, path)
	}
	if level := rms(whole(t, opened(t, written(t, "a.wav", wavFile(96000, 1, 3, 24000, tone(25000)))))[500:10000]); level > 1e-4 {
		t.Errorf("25 kHz comes through at %g", level)
	}
}

func TestWrittenWAVReadsAsRounded(t *testing.T) {
	sound := []float32{0, 0.25, -1, 1, 3, -3, 1e-5, 0.3333}
	want := []float32{0, 0.25, -1, 32767.0 / 32768, 32767.0 / 32768, -1, 0, 10922.0 / 32768}
	if got := whole(t, opened(t, written(t, "a.FLAC", EncodeWAV(sound)))); !slices.Equal(got, want) || !slices.Equal(Rounded(sound), want) {
		t.Errorf("got %v and %v, want %v", got, Rounded(sound), want)
	}
}

func TestWAVFromAPipeReadsToItsEnd(t *testing.T) {
	for _, size := range []uint32{0, 0x7ffff000, math.MaxUint32} {
		file := wavFile(44100, 1, 2, 100, tone(440))
		le.PutUint32(file[4:], max(size, 36))
		le.PutUint32(file[40:], size)
		if got := opened(t, written(t, "a.wav", file)).Frames; got != 100 {
			t.Errorf("size %#x: %d frames", size, got)
		}
	}
}

func TestUnreadableSoundsSayWhy(t *testing.T) {
	changed := func(width int, at int, with ...byte) []byte {
		file := wavFile(44100, 1, width, 100, func(int, float64) float64 { return -1e-9 })
		copy(file[at:], with)
		return file
	}
	for want, content := range map[string][]byte{
		"cut short":            changed(2, 0)[:100],
		"empty":                nil,
		"not a WAV":            []byte("<html>not found</html>"),
		"Ogg is not supported": []byte("OggS\x00\x02"),
		"format tag 2":         changed(2, 20, 2),
		"0 channels":           changed(2, 22, 0),
		"sample rate, 0 Hz":    changed(2, 24, 0, 0),
		"not a finite number":  changed(4, 20, 3),
	} {
		s, err := OpenSound(written(t, "a.wav", content), Index{})
		if err == nil {
			_, err = s.Verify(t.Context())
			s.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// convert pipes a WAV file through an encoder.
func convert(t *testing.T, wav []byte, name string, command ...string) string {
	t.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Skip(command[0], "is not installed")
	}
	source := written(t, "in.wav", wav)
	run := exec.Command(command[0], command[1:]...)
	run.Dir = filepath.Dir(source)
	if output, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(run.Dir, name)
}

func TestFLACIsTheWAVThatWasEncoded(t *testing.T) {
	for _, c := range []struct {
		rate, channels, width int
		options               string
	}{
		{44100, 1, 2, "-0"}, {44100, 2, 2, "-8"}, {24000, 2, 3, "-b 576"}, {44100, 2, 1, "-b 192"},
		{37000, 2, 3, "--lax -l 32 -b 5000"}, {44101, 2, 4, "--lax -b 100"}, {44100, 6, 2, "--channel-map=none"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			wav := wavFile(c.rate, c.channels, c.width, c.rate*3/2, varied())
			path := convert(t, wav, "in.flac", append(strings.Fields("flac -s "+c.options), "in.wav")...)
			want := whole(t, opened(t, written(t, "a.wav", wav)))
			content := must(os.ReadFile(path))
			unsized := slices.Clone(content)
			clear(unsized[12:18]) // as from a pipe: no frame sizes and no length
			clear(unsized[22:26])
			for _, file := range [][]byte{content, unsized, append([]byte("ID3\x03\x00\x00\x00\x00\x00\x01x"), content...)} {
				got := whole(t, opened(t, written(t, "a", file)))
				if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 3e-7 }) {
					t.Fatal("the samples differ")
				}
			}
			checkAnyPart(t, path)

			flipped := slices.Clone(content)
			flipped[len(flipped)*2/3] ^= 4
			for _, damaged := range [][]byte{flipped, content[:len(content)-3]} {
				if _, err := opened(t, written(t, "a.flac", damaged)).Verify(t.Context()); err == nil {
					t.Error("damage went unseen")
				}
			}
		})
	}
}

func TestMP3OfAnyKindHasItsLengthAndSeeks(t *testing.T) {
	for _, c := range []struct {
		rate, channels, seconds int
		options                 string
	}{{44100, 2, 2, "-b 128 -p"}, {48000, 1, 2, "-V 5"}, {32000, 2, 2, "-b 64"}, {16000, 1, 45, "-b 64"}, {22050, 2, 2, "-b 64"}, {22050, 1, 2, "-V 4"}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 1))
			wav := wavFile(c.rate, c.channels, 2, c.rate*c.seconds, func(_ int, t float64) float64 { return tone(700)(0, t) + 0.002*r.NormFloat64() })
			path := convert(t, wav, "out.mp3", strings.Fields(fmt.Sprintf("lame --quiet -q 7 --tt title --add-id3v2 --resample %g %s in.wav out.mp3", float64(c.rate)/1000, c.options))...)
			got := whole(t, opened(t, path))
			if len(got) != 44100*c.seconds {
				t.Fatalf("%d samples", len(got))
			}
			for i := range got {
				got[i] -= float32(tone(700)(0, float64(i)/44100))
			}
			if level := rms(got); level > 0.025 {
				t.Errorf("the error is %g", level)
			}
			checkAnyPart(t, path)
			content := must(os.ReadFile(path))
			if _, err := OpenSound(written(t, "a.mp3", content[:len(content)/2]), Index{}); err == nil {
				t.Error("half of the file is taken for whole")
			}
		})
	}
}

// libraryFLAC decodes with another implementation.
func libraryFLAC(path string) (mono []float32) {
	stream := must(flac.Open(path))
	defer func() { _ = stream.Close() }()
	scale := float32(int(stream.Info.NChannels) << (stream.Info.BitsPerSample - 1))
	for {
		frame, err := stream.ParseNext()
		if errors.Is(err, io.EOF) {
			return mono
		}
		for i := range int(must(frame, err).BlockSize) {
			var sum int32
			for _, channel := range frame.Subframes {
				sum += channel.Samples[i]
			}
			mono = append(mono, float32(sum)/scale)
		}
	}
}

func TestRecordingsDecodeAsInAnotherLibrary(t *testing.T) {
	for i, path := range must(filepath.Glob(shared(t, "*/*.flac"))) {
		if i%8 == 0 && !slices.Equal(whole(t, opened(t, path)), libraryFLAC(path)) {
			t.Errorf("%s differs", path)
		}
	}
}

func BenchmarkFLAC(b *testing.B) {
	path := shared(b, "audio/rooster_2-81270-A.flac")
	read := func(samples int, offset int64) func(*testing.B) {
		return func(b *testing.B) {
			for dst := make([]float32, samples); b.Loop(); {
				s := must(OpenSound(path, Index{}))
				must(0, s.Read(dst, offset))
				s.Close()
			}
		}
	}
	b.Run("cut", read(16880, 50000))
	b.Run("whole", read(88200, 0))
	b.Run("whole by mewkiz", func(b *testing.B) {
		for b.Loop() {
			libraryFLAC(path)
		}
	})
}
