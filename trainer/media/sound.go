package media

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"ablate/trainer/params"
)

// Sample rates outside this range are taken for damage.
const minRate, maxRate = 1000, 768_000

// Sound is an open WAV, FLAC or MP3 file. Any part of it can be read without decoding the rest,
// and a sample's value does not depend on the part that was asked for. Errors do not name the file.
type Sound struct {
	Rate     int // of the file, in Hz
	Channels int
	Index

	file    *os.File
	decoder interface {
		// read gives the mean of the channels, for frames that the file has.
		read(dst []float32, frame int64) error
	}
	native []float32
}

// Index is what opening a sound may have to walk the whole file for.
type Index struct {
	Frames int64   `json:"frames,omitempty"` // samples of each channel, at the file's rate
	Marks  []int64 `json:"marks,omitempty"`  // MP3: where every markEvery-th frame starts
}

// OpenSound opens a sound file. known is its Index from an earlier opening, or empty.
func OpenSound(path string, known Index) (*Sound, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Sound{file: file, Index: known}
	if err := s.readHeader(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sound) readHeader() (err error) {
	defer recoverDamage(&err)
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	start := skipID3(s.file)
	found, err := identify(s.file, start, SoundFile)
	switch {
	case err != nil:
	case info.Size() == 0:
		err = errors.New("the file is empty")
	case found.name == "WAV":
		err = s.openWAV(info.Size())
	case found.name == "FLAC":
		err = s.openFLAC(start, info.Size())
	case found.name == "MP3" || start > 0:
		err = s.openMP3(start, info.Size())
	default:
		err = errors.New("not a WAV, FLAC or MP3 sound")
	}
	if err == nil && (s.Rate < minRate || s.Rate > maxRate) {
		err = fmt.Errorf("its sample rate, %d Hz, is outside %d to %d", s.Rate, minRate, maxRate)
	}
	return err
}

// skipID3 is the offset after the tags that taggers put in front of MP3 and FLAC streams.
func skipID3(file *os.File) (offset int64) {
	for {
		h := bytesAt(file, offset, 10)
		if string(h[:3]) != "ID3" {
			return offset
		}
		offset += 10 + (int64(h[6])<<21 | int64(h[7])<<14 | int64(h[8])<<7 | int64(h[9]))
		if hasFooter := h[5]&0x10 != 0; hasFooter {
			offset += 10
		}
	}
}

// Close releases the file.
func (s *Sound) Close() { _ = s.file.Close() }

// Samples is the length at 44.1 kHz.
func (s *Sound) Samples() int64 {
	return (s.Frames*params.SampleRate + int64(s.Rate) - 1) / int64(s.Rate)
}

// Plain reports whether reading takes neither decompression nor resampling.
func (s *Sound) Plain() bool {
	_, pcm := s.decoder.(*wavDecoder)
	return pcm && s.Rate == params.SampleRate
}

// Read fills dst with mono samples at 44.1 kHz from offset on, and with zeros past the end.
func (s *Sound) Read(dst []float32, offset int64) error {
	if s.Rate == params.SampleRate {
		return s.ReadNative(dst, offset)
	}
	n := max(min(int64(len(dst)), s.Samples()-offset), 0)
	clear(dst[n:])
	r := resamplerFrom(s.Rate)
	first, count := r.span(offset, int(n))
	s.native = resized(s.native, count)
	if err := s.ReadNative(s.native, first); err != nil {
		return err
	}
	r.resample(dst[:n], offset, s.native)
	return nil
}

// ReadNative is Read at the file's own rate. The offset may be negative.
func (s *Sound) ReadNative(dst []float32, offset int64) (err error) {
	defer recoverDamage(&err)
	clear(dst)
	first, end := max(offset, 0), min(offset+int64(len(dst)), s.Frames)
	if first >= end {
		return nil
	}
	return s.decoder.read(dst[first-offset:end-offset], first)
}

// Verify decodes the whole file. It returns the place, at 44.1 kHz, where digital silence
// first ends, or -1 if it never does.
func (s *Sound) Verify(ctx context.Context) (onset int64, err error) {
	onset = -1
	chunk := make([]float32, min(s.Frames, 1<<19))
	for at := int64(0); at < s.Frames; at += int64(len(chunk)) {
		if err := errors.Join(ctx.Err(), s.ReadNative(chunk, at)); err != nil {
			return 0, err
		}
		for i := 0; onset < 0 && i < len(chunk); i++ {
			if chunk[i] != 0 {
				onset = (at + int64(i)) * params.SampleRate / int64(s.Rate)
			}
		}
	}
	return onset, nil
}

// Clamp limits a sound to -1..1, which float files and resampled ones can exceed.
func Clamp(sound []float32) {
	for i, v := range sound {
		if math.Float32bits(v)&^(1<<31) > 0x3f800000 { // |v| > 1, in one well-predicted branch
			sound[i] = max(min(v, 1), -1)
		}
	}
}

// Silent reports whether a sound is digital silence.
func Silent(sound []float32) bool {
	for _, v := range sound {
		if v != 0 {
			return false
		}
	}
	return true
}

// resized reuses a buffer's memory, and does not keep its contents.
func resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}
