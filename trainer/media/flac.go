package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// flacDecoder reads any part of a FLAC stream (RFC 9639) without a seek table.
type flacDecoder struct {
	file      io.ReaderAt
	start     int64 // of the first frame
	end       int64
	frames    int64
	channels  int
	depth     uint
	blockSize int // the largest
	frameSize int // no frame has more bytes
	rateCode  byte

	window   []byte
	windowAt int64
	last     flacHeader // of the frame decoded last, where a sequential read goes on
	samples  [][]int64  // [channels, block]
}

func (s *Sound) openFLAC(start, size int64) error {
	info := bytesAt(s.file, start, 26)
	if string(info[:4]) != "fLaC" || info[4]&0x7f != 0 {
		return errors.New("not a WAV, FLAC or MP3 sound")
	}
	packed := be.Uint64(info[18:])
	d := &flacDecoder{
		file: s.file, start: start + 4, end: size, frames: int64(packed & (1<<36 - 1)),
		channels: int(packed>>41&7) + 1, depth: uint(packed>>36&31) + 1, blockSize: int(be.Uint16(info[10:])),
	}
	if d.frameSize = int(be.Uint32(info[14:]) & 0xffffff); d.frameSize == 0 {
		d.frameSize = 2*d.blockSize*d.channels*int(d.depth)/8 + 1024
	}
	for last := false; !last; {
		if d.start >= size {
			return errors.New("the file is cut short in its metadata")
		}
		block := be.Uint32(bytesAt(s.file, d.start, 4))
		last, d.start = block>>31 == 1, d.start+4+int64(block&0xffffff)
	}
	d.rateCode = bytesAt(s.file, d.start+2, 1)[0] & 15
	d.samples = make([][]int64, d.channels)

	if d.frames == 0 { // an encoder that wrote to a pipe
		d.frames = s.Frames
	}
	if d.frames == 0 {
		for at := d.start; at < d.end && string(bytesAt(s.file, at, 3)) != "TAG"; {
			var err error
			if at, err = d.decodeAt(at, d.frames); err != nil {
				return err
			}
			d.frames += int64(d.last.block)
		}
	}
	s.Rate, s.Channels, s.Frames, s.decoder = int(packed>>44), d.channels, d.frames, d
	return nil
}

// bytesFrom has at least the frame that starts at offset, unless the file ends first.
func (d *flacDecoder) bytesFrom(offset int64) ([]byte, error) {
	if offset >= d.end {
		return nil, errors.New("the file is cut short")
	}
	need := min(offset+int64(d.frameSize+flacHeaderBytes), d.end)
	if offset < d.windowAt || need > d.windowAt+int64(len(d.window)) {
		d.window, d.windowAt = resized(d.window, int(min(int64(2*d.frameSize+16<<10), d.end-offset))), offset
		if _, err := d.file.ReadAt(d.window, offset); err != nil {
			d.window = nil
			return nil, err
		}
	}
	return d.window[offset-d.windowAt:], nil
}

func (d *flacDecoder) read(dst []float32, sample int64) error {
	from, err := d.seek(sample)
	if err == nil {
		err = d.readFrom(from, dst, sample)
	}
	if err != nil { // Sound can happen to look like a frame's header, and mislead the search.
		err = d.readFrom(flacHeader{offset: d.start}, dst, sample)
	}
	return err
}

func (d *flacDecoder) readFrom(from flacHeader, dst []float32, sample int64) (err error) {
	scale := 1 / float32(int64(d.channels)<<(d.depth-1))
	for at, next := from.offset, from.sample; len(dst) > 0; next += int64(d.last.block) {
		if at, err = d.decodeAt(at, next); err != nil {
			return err
		}
		skip := min(sample-next, int64(d.last.block))
		sum := d.samples[0][skip:]
		sum = sum[:min(len(sum), len(dst))]
		for _, channel := range d.samples[1:] {
			for i, v := range channel[skip:][:len(sum)] {
				sum[i] += v
			}
		}
		for i, v := range sum {
			dst[i] = float32(v) * scale
		}
		dst, sample = dst[len(sum):], sample+int64(len(sum))
	}
	return nil
}

// decodeAt decodes the frame at offset, which must start at sample, and returns the next one's offset.
func (d *flacDecoder) decodeAt(offset, sample int64) (int64, error) {
	data, err := d.bytesFrom(offset)
	if err != nil {
		return 0, err
	}
	header, ok := d.parseHeader(data, offset)
	size := 0
	if ok && header.sample == sample {
		size = d.decodeFrame(header, data)
	}
	if size == 0 {
		return 0, fmt.Errorf("the FLAC frame at byte %d is damaged or cut short", offset)
	}
	d.last = header
	return offset + int64(size), nil
}

// seek finds the frame that holds sample. It guesses the place from the bit rate, and bisects if that is slow.
func (d *flacDecoder) seek(sample int64) (flacHeader, error) {
	low := d.last
	if low.block == 0 || low.sample > sample {
		low = flacHeader{offset: d.start, block: 1}
	}
	high := flacHeader{offset: d.end, sample: d.frames}
	for try := 0; sample >= low.sample+int64(low.block); try++ {
		if low.offset == d.start && sample < int64(d.blockSize) {
			break
		}
		if high.offset <= low.offset+1 {
			return low, errors.New("no frame holds the sample")
		}
		share := float64(sample-int64(d.blockSize)*3/2-low.sample) / float64(high.sample-low.sample)
		if try > 4 && try%2 == 0 {
			share = 0.5
		}
		guess := min(low.offset+1+int64(max(share, 0)*float64(high.offset-low.offset)), high.offset-1)
		found, err := d.headerAfter(guess)
		switch {
		case err != nil:
			return low, err
		case found.block == 0:
			high.offset = guess
		case found.sample > sample:
			high = flacHeader{offset: guess, sample: found.sample}
		default:
			low = found
		}
	}
	return low, nil
}

// headerAfter is the first header at or after offset, or the zero value.
func (d *flacDecoder) headerAfter(offset int64) (flacHeader, error) {
	data, err := d.bytesFrom(offset)
	for err == nil {
		skip := bytes.IndexByte(data, 0xff)
		if skip < 0 {
			break
		}
		if header, ok := d.parseHeader(data[skip:], offset+int64(skip)); ok && header.sample < d.frames {
			return header, nil
		}
		data, offset = data[skip+1:], offset+int64(skip)+1
	}
	return flacHeader{}, err
}
