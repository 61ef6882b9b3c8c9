package media

import "math/bits"

// bitReader reads big-endian bit fields. Past the end of its data it reads ones, so that no loop goes on for ever.
type bitReader struct {
	data []byte
	at   uint // in bits
}

// peekBits is how many of peek's bits are always valid.
const peekBits = 57

func (r *bitReader) peek() uint64 {
	i := r.at / 8
	if i+8 <= uint(len(r.data)) {
		return be.Uint64(r.data[i:]) << (r.at % 8)
	}
	tail := [8]byte{255, 255, 255, 255, 255, 255, 255, 255}
	copy(tail[:], r.data[min(i, uint(len(r.data))):])
	return be.Uint64(tail[:]) << (r.at % 8)
}

func (r *bitReader) unsigned(n uint) uint64 {
	v := r.peek() >> (64 - n)
	r.at += n
	return v
}

func (r *bitReader) signed(n uint) int64 { return int64(r.unsigned(n)<<(64-n)) >> (64 - n) }

func (r *bitReader) verbatim(out []int64, n uint) {
	for i := range out {
		out[i] = r.signed(n)
	}
}

// unary counts zeros up to a one.
func (r *bitReader) unary() (count uint64) {
	for {
		zeros := uint(bits.LeadingZeros64(r.peek()))
		if zeros < peekBits {
			r.at += zeros + 1
			return count + uint64(zeros)
		}
		r.at, count = r.at+peekBits, count+peekBits
	}
}

// rice reads signed Rice codes of parameter k, as many from each load as it holds.
func (r *bitReader) rice(out []int64, k uint) {
	var word uint64
	var left uint
	for i := range out {
		zeros := uint(bits.LeadingZeros64(word))
		if zeros+1+k > left {
			word, left = r.peek(), peekBits
			zeros = uint(bits.LeadingZeros64(word))
		}
		var folded uint64
		if size := zeros + 1 + k; size <= left {
			folded = (uint64(zeros)-1)<<(k&63) + word>>((64-size)&63) // the stop bit makes up for the -1
			word, left, r.at = word<<(size&63), left-size, r.at+size
		} else {
			folded, left = r.unary()<<k, 0
			folded |= r.unsigned(k)
		}
		out[i] = int64(folded>>1) ^ -int64(folded&1)
	}
}
