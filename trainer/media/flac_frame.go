package media

import (
	"math/bits"
	"sync"
)

// flacHeaderBytes is the most that a frame's header takes.
const flacHeaderBytes = 16

// How a stereo pair is coded, where it is not left and right.
const leftSide, sideRight, midSide = 8, 9, 10

type flacHeader struct {
	offset   int64
	sample   int64
	block    int // samples of each channel
	size     int // bytes of the header
	coupling byte
}

// parseHeader accepts only a header that agrees with the stream's.
func (d *flacDecoder) parseHeader(data []byte, offset int64) (flacHeader, bool) {
	if len(data) < 6 || data[0] != 0xff || data[1]&0xfe != 0xf8 || data[2]&15 != d.rateCode {
		return flacHeader{}, false
	}
	var b [flacHeaderBytes + 1]byte
	copy(b[:], data)
	h := flacHeader{offset: offset, coupling: b[3] >> 4}
	channels := int(h.coupling) + 1
	if h.coupling >= leftSide {
		channels = 2
	}
	depth := [8]uint{d.depth, 8, 12, 0, 16, 20, 24, 32}[b[3]>>1&7]
	length := bits.LeadingZeros8(^b[4]) // the number is coded as in UTF-8
	if h.coupling > midSide || channels != d.channels || depth != d.depth || b[3]&1 != 0 || length == 1 || length > 7 {
		return h, false
	}
	h.sample, h.size = int64(b[4]&(0x7f>>length)), 4+max(length, 1)
	for _, more := range b[5:h.size] {
		h.sample = h.sample<<6 | int64(more&0x3f)
	}
	if countsFrames := b[1]&1 == 0; countsFrames {
		h.sample *= int64(d.blockSize)
	}
	switch code := b[2] >> 4; {
	case code == 1:
		h.block = 192
	case code == 6:
		h.block, h.size = int(b[h.size])+1, h.size+1
	case code == 7:
		h.block, h.size = int(be.Uint16(b[h.size:]))+1, h.size+2
	case code >= 8:
		h.block = 1 << code
	case code >= 2:
		h.block = 144 << code
	}
	h.size += [16]int{12: 1, 13: 2, 14: 2}[d.rateCode] + 1
	return h, h.block > 0 && h.block <= d.blockSize && h.size < len(data) && crc8(b[:h.size]) == 0
}

// decodeFrame fills d.samples, and returns the frame's size in bytes, or 0 if it is damaged.
func (d *flacDecoder) decodeFrame(h flacHeader, data []byte) int {
	r := &bitReader{data: data, at: 8 * uint(h.size)}
	for c := range d.samples {
		depth := d.depth
		if c == 1 && (h.coupling == leftSide || h.coupling == midSide) || c == 0 && h.coupling == sideRight {
			depth++
		}
		d.samples[c] = resized(d.samples[c], h.block)
		if !r.subframe(d.samples[c], depth) {
			return 0
		}
	}
	size := int(r.at+7)/8 + 2
	if size > len(data) || crc16(data[:size]) != 0 {
		return 0
	}
	if h.coupling >= leftSide {
		a, b := d.samples[0], d.samples[1]
		for i := range a {
			switch h.coupling {
			case leftSide:
				b[i] = a[i] - b[i]
			case sideRight:
				a[i] += b[i]
			default:
				mid := a[i]<<1 | b[i]&1
				a[i], b[i] = (mid+b[i])>>1, (mid-b[i])>>1
			}
		}
	}
	return size
}

// fixedPredictors are by order, the oldest sample's coefficient first.
var fixedPredictors = [][]int64{{}, {1}, {-1, 2}, {1, -3, 3}, {-1, 4, -6, 4}}

func (r *bitReader) subframe(out []int64, depth uint) bool {
	kind, wasted := int(r.unsigned(7)), uint(0)
	if r.unsigned(1) == 1 {
		wasted = uint(r.unary()) + 1
	}
	if wasted >= depth {
		return false
	}
	depth -= wasted
	switch linear := kind >= 32 && kind < 64; {
	case kind == 0:
		constant := r.signed(depth)
		for i := range out {
			out[i] = constant
		}
	case kind == 1:
		r.verbatim(out, depth)
	case kind >= 8 && kind <= 12 && kind-8 <= len(out):
		r.verbatim(out[:kind-8], depth)
		if !r.residual(out, kind-8) {
			return false
		}
		predict(out, fixedPredictors[kind-8], 0)
	case linear && kind-31 <= len(out):
		order := kind - 31
		r.verbatim(out[:order], depth)
		precision, shift := uint(r.unsigned(4))+1, r.signed(5)
		var coefficients [32]int64
		for i := range order {
			coefficients[order-1-i] = r.signed(precision)
		}
		if shift < 0 || !r.residual(out, order) {
			return false
		}
		predict(out, coefficients[:order], uint(shift))
	default:
		return false
	}
	for i := 0; wasted > 0 && i < len(out); i++ {
		out[i] <<= wasted
	}
	return true
}

// predict turns residuals into samples, in place.
func predict(out, coefficients []int64, shift uint) {
	for i := len(coefficients); i < len(out); i++ {
		var sum int64
		past := out[i-len(coefficients):][:len(coefficients)]
		for j, c := range coefficients {
			sum += c * past[j]
		}
		out[i] += sum >> (shift & 63)
	}
}

func (r *bitReader) residual(out []int64, order int) bool {
	parameterBits, partitions := 4+uint(r.unsigned(2)), 1<<r.unsigned(4)
	size := len(out) / partitions
	if parameterBits > 5 || size*partitions != len(out) || size < order {
		return false
	}
	for p := range partitions {
		part := out[max(p*size, order) : (p+1)*size]
		if k := uint(r.unsigned(parameterBits)); k == 1<<parameterBits-1 {
			r.verbatim(part, uint(r.unsigned(5)))
		} else {
			r.rice(part, k)
		}
	}
	return true
}

func crc8(data []byte) (crc byte) {
	for _, b := range data {
		crc ^= b
		for range 8 {
			crc = crc<<1 ^ 0x07*(crc>>7)
		}
	}
	return crc
}

// crc16Tables[k][b] is the checksum of b followed by k zero bytes.
var crc16Tables = sync.OnceValue(func() (tables *[4][256]uint16) {
	tables = new([4][256]uint16)
	for b := range 256 {
		crc := uint16(b) << 8
		for k := range tables {
			for range 8 {
				crc = crc<<1 ^ 0x8005*(crc>>15)
			}
			tables[k][b] = crc
		}
	}
	return tables
})

func crc16(data []byte) (crc uint16) {
	t := crc16Tables()
	for ; len(data) >= 4; data = data[4:] {
		crc = t[3][data[0]^byte(crc>>8)] ^ t[2][data[1]^byte(crc)] ^ t[1][data[2]] ^ t[0][data[3]]
	}
	for _, b := range data {
		crc = crc<<8 ^ t[0][b^byte(crc>>8)]
	}
	return crc
}
