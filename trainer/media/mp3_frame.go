package media

import (
	"bufio"
	"io"
)

// mp3Header is the first four bytes of an MPEG audio frame.
type mp3Header uint32

// valid accepts Layer III with a stated bit rate.
func (h mp3Header) valid() bool {
	return h>>21 == 0x7ff && h>>19&3 != 1 && h>>17&3 == 1 && h>>12&15 != 0 && h>>12&15 != 15 && h>>10&3 != 3
}

func (h mp3Header) sameStream(other mp3Header) bool {
	const versionLayerAndRate = 0xfffe0c00
	return h.valid() && (h^other)&versionLayerAndRate == 0
}

func (h mp3Header) mpeg1() bool { return h>>19&3 == 3 }

func (h mp3Header) rate() int {
	return [4]int{44100, 48000, 32000}[h>>10&3] / [4]int{4, 1, 2, 1}[h>>19&3]
}

func (h mp3Header) channels() int { return [4]int{2, 2, 2, 1}[h>>6&3] }

func (h mp3Header) samples() int64 {
	if h.mpeg1() {
		return 1152
	}
	return 576
}

func (h mp3Header) bitRate() int {
	if h.mpeg1() {
		return 1000 * [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[h>>12&15]
	}
	return 1000 * [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[h>>12&15]
}

func (h mp3Header) padding() int { return int(h >> 9 & 1) }

func (h mp3Header) size() int { return int(h.samples())/8*h.bitRate()/h.rate() + h.padding() }

// librarySized reports whether go-mp3 gets the frame's size right: for MPEG-2 it halves the padding too.
func (h mp3Header) librarySized() bool {
	return h.mpeg1() || (144*h.bitRate()/h.rate()+h.padding())/2 == h.size()
}

// sideStart is where the side information begins: after the checksum, if there is one.
func (h mp3Header) sideStart() int { return 6 - 2*int(h>>16&1) }

func (h mp3Header) sideBytes() int {
	if h.mpeg1() {
		return 2 + 15*h.channels()
	}
	return 1 + 8*h.channels()
}

// reservoirOf is how many bytes of a frame's data lie in earlier frames.
func reservoirOf(frame []byte) int {
	h := mp3Header(be.Uint32(frame))
	if h.mpeg1() {
		return int(be.Uint16(frame[h.sideStart():]) >> 7)
	}
	return int(frame[h.sideStart()])
}

func payloadOf(frame []byte) int {
	h := mp3Header(be.Uint32(frame))
	return len(frame) - h.sideStart() - h.sideBytes()
}

// mute makes a frame whose data is not at hand decode as silence, and pass on the held bytes before it.
func mute(frame []byte, held int) {
	h := mp3Header(be.Uint32(frame))
	side := frame[h.sideStart():][:h.sideBytes()]
	clear(side)
	if h.mpeg1() {
		be.PutUint16(side, uint16(held)<<7)
	} else {
		side[0] = byte(held)
	}
}

// mp3Walk goes from frame to frame, over any tags and padding between them.
type mp3Walk struct {
	reader *bufio.Reader
	offset int64     // after the last frame
	stream mp3Header // any header of the stream, or 0 before the first
}

func newMP3Walk(file io.ReaderAt, start, end int64, stream mp3Header) *mp3Walk {
	return &mp3Walk{bufio.NewReaderSize(io.NewSectionReader(file, start, end-start), 32<<10), start, stream}
}

// next returns a frame, valid until the next call, or nil at the end.
func (w *mp3Walk) next() []byte {
	for inStep := w.stream != 0; ; inStep = false {
		head, _ := w.reader.Peek(4)
		if len(head) < 4 {
			return nil
		}
		if h := mp3Header(be.Uint32(head)); h.valid() && (w.stream == 0 || h.sameStream(w.stream)) {
			size := h.size()
			frame, _ := w.reader.Peek(size + 4)
			// Out of step, a header counts only if another follows it.
			if inStep && len(frame) >= size || len(frame) == size+4 && mp3Header(be.Uint32(frame[size:])).sameStream(h) {
				_, _ = w.reader.Discard(size)
				w.offset, w.stream = w.offset+int64(size), h
				return frame[:size]
			}
		}
		_, _ = w.reader.Discard(1)
		w.offset++
	}
}
