package air

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"ablate/trainer/random"
)

// header is all that is sent as bits: which bands are used, the level, and a checksum. Every band carries all of it.
type header [12]byte

func newHeader(used []int, l level) (h header) {
	for _, b := range used {
		h[b/8] |= 1 << (b % 8)
	}
	h[8] = byte(l)
	copy(h[9:], binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(h[:9])))
	return h
}

// codes has a random sign for each value of a byte, at each place of each band.
var codes = sync.OnceValue(func() [][4]uint64 {
	stream, all := random.New("air header"), make([][4]uint64, bands*headerValues)
	for i := range all {
		all[i] = [4]uint64{stream.Uint64(), stream.Uint64(), stream.Uint64(), stream.Uint64()}
	}
	return all
})

func sign(code *[4]uint64, value byte) float32 { return float32(code[value/64]>>(value%64)&1)*2 - 1 }

// values are the header as one band carries it. The places take its bytes in turn.
func (h header) values(band int) []float32 {
	values := make([]float32, headerValues)
	for i := range values {
		place := band*headerValues + i
		values[i] = sign(&codes()[place], h[place%len(h)])
	}
	return values
}

// readHeader takes the likeliest value of each byte. ok says that the checksum agrees.
func readHeader(heard map[int]Reception) (used []int, l level, ok bool) {
	var h header
	var scores [len(h)][256]float32
	for band := range bands {
		for i := range min(headerValues, len(heard[band].values)) {
			place := band*headerValues + i
			code, evidence := &codes()[place], heard[band].values[i]*heard[band].precision[i]
			for value := range 256 {
				scores[place%len(h)][value] += evidence * sign(code, byte(value))
			}
		}
	}
	for i := range h {
		h[i] = byte(max(slices.Index(scores[i][:], slices.Max(scores[i][:])), 0))
	}
	for b := range bands {
		if h[b/8]>>(b%8)&1 == 1 {
			used = append(used, b)
		}
	}
	l = level(h[8])
	return used, l, h == newHeader(used, l) && len(used) >= fewestBands && len(used) <= mostBands
}
