package dataset

import (
	"fmt"
	"math/bits"
	"math/rand/v2"

	"ablate/trainer/random"
)

// draws is the generator for one purpose, seed and index. Nothing else affects it, so there is no state to save.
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
