package dataset

import (
	"ablate/trainer/media"
	"ablate/trainer/synthetic"
)

// pictures gives a set's items at one size.
type pictures struct {
	collection
	side  int
	shelf *shelf
}

func newPictures(c collection, side int, cache Cache) *pictures {
	return &pictures{c, side, cache.shelf(c.key, 3*side*side, int64(c.size()))}
}

func (p *pictures) read(dst []float32, item int) error {
	if p.shelf.get(int64(item), func(pixels []byte) { media.Levels(dst, pixels) }) {
		return nil
	}
	pixels, err := p.decode(item)
	if err != nil {
		return err
	}
	p.shelf.put(int64(item), pixels)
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
