package dataset

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"

	"ablate/trainer/media"
	"ablate/trainer/params"
	"ablate/trainer/random"
	"ablate/trainer/synthetic"
)

// Pair is a secret and its cover, with what the channel does to them. Its memory is reused by each read into it.
type Pair struct {
	Secret   []float32 // [3,S,S]
	Cover    []float32
	Response []float32 // a room, no longer than the cover; empty if none is needed or to be had
	Noise    []float32 // white Gaussian; empty without noise_snr
	Mix      float32   // uniform in 0..1: the share of the wet limit that this pair gets
}

// Source reads the pairs of a manifest's data for one model. It is safe for concurrent use.
type Source struct {
	config           params.Config
	secrets          *pictures
	covers, response *sounds
}

// Open prepares to read data whose folders are valid on this host.
func Open(m *Manifest, c params.Config, cache Cache) *Source {
	roles := m.roles()
	return &Source{
		config:   c,
		secrets:  newPictures(newCollection(roles[0], syntheticImages), c.ImageSize, cache),
		covers:   newSounds(newCollection(roles[1], syntheticSounds), c.Cut(), cache, synthetic.Sound),
		response: newSounds(newCollection(roles[2], syntheticResponses), c.Cut(), cache, synthetic.Room),
	}
}

// Close releases the cache.
func (s *Source) Close() {
	s.secrets.slotFile.close()
	s.covers.slotFile.close()
	s.response.slotFile.close()
}

// HasRooms reports whether validation pairs come with a Response.
func (s *Source) HasRooms() bool { return s.response.heldOut > 0 }

// Training reads the index-th pair of a trial, from 0. It depends on the data, the seed and the index,
// so trials of one seed see the same pictures and cuts. Each pass over a set has every file once.
func (s *Source) Training(dst *Pair, index int) error {
	pick := func(c collection) int { return c.heldOut + shuffled(c.name, s.config.Seed, index, c.training) }
	room := -1
	if s.config.Curriculum != "none" {
		room = pick(s.response.collection)
	}
	channel := draws("training channel", s.config.Seed, index)
	dst.Mix = channel.Float32()
	return s.read(dst, pick(s.secrets.collection), pick(s.covers.collection), room, draws("training cut", s.config.Seed, index), channel)
}

// Validation reads the index-th held-out pair, from 0. It is the same for every trial on the same data.
// A sound is cut from its start when first used, and elsewhere when it comes round again.
func (s *Source) Validation(dst *Pair, index int) error {
	pick := func(c collection) int {
		if index < c.heldOut {
			return index
		}
		return shuffled("held-out "+c.name, 0, index, c.heldOut)
	}
	room := -1
	if s.HasRooms() {
		room = pick(s.response.collection)
	}
	var cut *rand.Rand
	if index >= s.covers.heldOut {
		cut = draws("validation cut", 0, index)
	}
	// Steps of the golden ratio cover 0..1 evenly, however few the pairs.
	dst.Mix = float32(math.Mod(0.5+float64(index)*math.Phi, 1))
	return s.read(dst, pick(s.secrets.collection), pick(s.covers.collection), room, cut, draws("validation noise", 0, index))
}

func (s *Source) read(dst *Pair, secret, cover, room int, cut, noise *rand.Rand) error {
	c := s.config
	if dst.Secret == nil {
		dst.Secret, dst.Cover = make([]float32, 3*c.ImageSize*c.ImageSize), make([]float32, c.Samples())
	}
	if err := s.secrets.read(dst.Secret, secret); err != nil {
		return err
	}
	if err := s.covers.audible(dst.Cover[:c.Cut()], cover, cut); err != nil {
		return err
	}
	media.Clamp(dst.Cover[:c.Cut()])
	for at := c.Cut(); at < len(dst.Cover); at += c.Cut() {
		copy(dst.Cover[at:], dst.Cover[:c.Cut()])
	}
	if c.Air() { // a microphone hears nothing but the room
		dst.Mix = 1
	}

	dst.Noise = dst.Noise[:0]
	for i := 0; c.NoiseSNR != nil && i < c.Samples(); i++ {
		dst.Noise = append(dst.Noise, float32(noise.NormFloat64()))
	}
	if dst.Response = dst.Response[:0]; room < 0 {
		return nil
	}
	if cap(dst.Response) == 0 {
		dst.Response = make([]float32, c.Cut())
	}
	dst.Response = dst.Response[:min(int64(c.Cut()), s.response.length(room))]
	return s.response.audible(dst.Response, room, nil)
}

// draws is the random generator for one purpose, seed and index. Nothing else affects it, so there is no state to save.
func draws(purpose string, seed int64, index int) *rand.Rand {
	return rand.New(random.New(fmt.Sprintf("%s, seed %d, %d", purpose, seed, index)))
}

// shuffled is the index-th item when n items are gone through again and again, each time in a new order.
// The order is a Feistel network, applied until it lands below n, so it needs no table.
func shuffled(purpose string, seed int64, index, n int) int {
	half := max((bits.Len(uint(n-1))+1)/2, 2)
	mask := uint64(1)<<half - 1
	var keys [8]uint64
	r := draws(purpose, seed, index/n)
	for i := range keys {
		keys[i] = r.Uint64()
	}
	for x := uint64(index % n); ; {
		left, right := x>>half, x&mask
		for _, key := range keys {
			mixed := (right ^ key) * 0x9e3779b97f4a7c15
			left, right = right, left^(mixed^mixed>>29)*0xbf58476d1ce4e5b9>>(64-half)
		}
		if x = left<<half | right; x < uint64(n) {
			return int(x)
		}
	}
}
