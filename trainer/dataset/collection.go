package dataset

import (
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"ablate/internal/usage"
	"ablate/trainer/media"
	"ablate/trainer/synthetic"
)

// collection numbers the items of a set, the held-out ones first, so that they are the first to be cached.
type collection struct {
	name     string
	heldOut  int
	training int
	files    []located // none if synthetic
	key      string    // says what the items are
}

// located is a file with its folder.
type located struct {
	File
	folder  string
	checked atomic.Int64 // a later stamp at which the content was still the same
}

func newCollection(r role, syntheticCount int) collection {
	if r.set.Synthetic {
		return collection{name: r.name, heldOut: syntheticHeldOut, training: syntheticCount, key: "synthetic " + r.name}
	}
	training, validation := r.parts()
	c := collection{
		name: r.name, heldOut: len(validation.files), training: len(training.files),
		key: fmt.Sprint(r.name, digest(validation.files), digest(training.files)),
	}
	c.files = make([]located, 0, c.heldOut+c.training)
	for _, p := range []part{validation, training} {
		for _, f := range p.files {
			c.files = append(c.files, located{File: f, folder: p.folder})
		}
	}
	return c
}

func (c collection) size() int { return c.heldOut + c.training }

// read calls decode with the file's path, and then makes sure that what it read is what the manifest lists.
func (f *located) read(decode func(path string) error) error {
	path := f.Path.in(f.folder)
	err := decode(path)
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return fmt.Errorf("reading %q: %w", path, err)
	}
	if now := stamp(&info); info.Size != f.Size || now != f.Stamp && now != f.checked.Load() {
		hash, err := shortHash(path)
		if err != nil {
			return fmt.Errorf("reading %q: %s", path, cause(err))
		}
		if hash != f.Hash {
			return usage.Errorf("%q has changed since the sweep was started: put it back, or run the sweep again to take the new data", path)
		}
		f.checked.Store(now)
	}
	if err != nil {
		return fmt.Errorf("reading %q: %s", path, cause(err))
	}
	return nil
}

// pictures gives a set's items at one size.
type pictures struct {
	collection
	side     int
	slotFile *slotFile
}

func newPictures(c collection, side int, cache Cache) *pictures {
	return &pictures{c, side, cache.slotFile(c.key, 3*side*side, int64(c.size()))}
}

func (p *pictures) read(dst []float32, item int) error {
	if p.slotFile.get(int64(item), func(pixels []byte) { media.Levels(dst, pixels) }) {
		return nil
	}
	pixels, err := p.decode(item)
	if err != nil {
		return err
	}
	p.slotFile.put(int64(item), pixels)
	media.Levels(dst, pixels)
	return nil
}

func (p *pictures) decode(item int) (pixels []uint8, err error) {
	if p.files == nil {
		pixels = make([]uint8, 3*p.side*p.side)
		synthetic.Picture(pixels, p.side, draws(p.key, 0, item))
		return pixels, nil
	}
	err = p.files[item].read(func(path string) error {
		picture, err := media.ReadPicture(path)
		if err == nil {
			pixels = picture.Square(p.side)
		}
		return err
	})
	return pixels, err
}
