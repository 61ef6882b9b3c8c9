package dataset

import (
	"fmt"
	"math/rand/v2"
	"unsafe"

	"ablate/trainer/media"
)

// blockSamples is the length of the pieces in which files are cached.
const blockSamples = 4096

// sounds gives cuts of a set's items, decoding no more of a file than the cut needs.
type sounds struct {
	collection
	cut      int // samples
	make     func([]float32, *rand.Rand)
	block    int64
	first    []int64 // each item's first slot
	slotFile *slotFile
}

func newSounds(c collection, cut int, cache Cache, synthesise func([]float32, *rand.Rand)) *sounds {
	s := &sounds{collection: c, cut: cut, make: synthesise, block: blockSamples, first: make([]int64, c.size())}
	if c.files == nil {
		s.block = int64(cut)
	}
	var slots int64
	for item := range s.first {
		if s.first[item] = slots; !s.plain(item) {
			slots += (s.length(item) + s.block - 1) / s.block
		}
	}
	s.slotFile = cache.slotFile(c.key, 4*int(s.block), slots)
	return s
}

func (s *sounds) plain(item int) bool { return s.files != nil && s.files[item].Plain }

func (s *sounds) length(item int) int64 {
	if s.files == nil {
		return int64(s.cut)
	}
	return s.files[item].Samples
}

// audible fills dst with a cut that is not digital silence. It tries the start or, with r, places drawn from it.
func (s *sounds) audible(dst []float32, item int, r *rand.Rand) error {
	const tries = 8
	spare := max(s.length(item)-int64(len(dst)), 0)
	for try := range tries {
		var offset int64
		if r != nil {
			offset = r.Int64N(spare + 1)
		} else if try > 0 {
			break
		}
		if err := s.read(dst, item, offset); err != nil || !media.Silent(dst) {
			return err
		}
	}
	if err := s.read(dst, item, min(s.files[item].Onset, spare)); err != nil || !media.Silent(dst) {
		return err
	}
	return fmt.Errorf("%q is digital silence at 44.1 kHz", s.files[item].Path)
}

func (s *sounds) read(dst []float32, item int, offset int64) error {
	end := min(offset+int64(len(dst)), s.length(item))
	clear(dst[end-offset:])
	first, last := offset/s.block, (end-1)/s.block
	if s.plain(item) || !s.slotFile.holds(s.first[item]+last) {
		return s.decode(dst[:end-offset], item, offset)
	}
	// take copies what the cut has of samples that start at a block.
	take := func(block int64, samples []float32) {
		start := block * s.block
		copy(dst[max(start-offset, 0):end-offset], samples[max(offset-start, 0):])
	}
	for first <= last && s.slotFile.get(s.first[item]+first, func(content []byte) { take(first, asSamples(content)) }) {
		first++
	}
	if first > last {
		return nil
	}
	rest := make([]float32, (last+1-first)*s.block)
	if err := s.decode(rest, item, first*s.block); err != nil {
		return err
	}
	take(first, rest)
	for ; first <= last; first, rest = first+1, rest[s.block:] {
		s.slotFile.put(s.first[item]+first, asBytes(rest[:s.block]))
	}
	return nil
}

func (s *sounds) decode(dst []float32, item int, offset int64) error {
	if s.files == nil {
		s.make(dst, draws(s.key, 0, item))
		return nil
	}
	file := &s.files[item]
	return file.read(func(path string) error {
		sound, err := media.OpenSound(path, file.Index)
		if err != nil {
			return err
		}
		defer sound.Close()
		return sound.Read(dst, offset)
	})
}

// The cache never leaves its host, so it keeps samples in the host's byte order.

func asBytes(samples []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&samples[0])), 4*len(samples))
}

func asSamples(content []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(&content[0])), len(content)/4)
}
