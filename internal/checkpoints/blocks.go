package checkpoints

import (
	"bufio"
	"context"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"maps"
	"slices"
	"sync"
)

// An upload is a row of frames, each a line with a block's size, offset, CRC and key. The block follows if the key is inline.
// Otherwise the store already has it, at that offset of that archive: frozen layers, say, or the files of earlier epochs.
const (
	frameLine = "%d %d %d %s\n"
	inline    = "-"
)

const (
	leastBlock = 16 << 10 // a smaller one is always sent
	mostBlocks = 1 << 19  // that are remembered
)

// place is where the store has a block.
type place struct {
	key    string
	offset int64
}

// places are by a hash of the block. A wrong one costs only time, since the relay checks the block's CRC.
type places map[uint64]place

var seed = maphash.MakeSeed()

// knownBlocks are those that a worker has sent or fetched.
type knownBlocks struct {
	mu sync.Mutex
	at places
}

func (k *knownBlocks) find(hash uint64) place {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.at[hash]
}

// learn prefers the newer places, since older checkpoints are removed.
func (k *knownBlocks) learn(more places) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.at == nil || len(k.at) > mostBlocks {
		k.at = places{}
	}
	maps.Copy(k.at, more)
}

func (k *knownBlocks) forget(keys map[string]bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.at, func(_ uint64, p place) bool { return keys[p.key] })
}

// unpack learns the blocks of an archive that is restored.
func (k *knownBlocks) unpack(key string, archive io.Reader, dir string) error {
	seen := places{}
	err := unpack(archive, dir, func(block []byte, offset int64) {
		if len(block) >= leastBlock {
			seen[maphash.Bytes(seed, block)] = place{key, offset}
		}
	})
	if err == nil {
		k.learn(seen)
	}
	return err
}

// framer makes a frame of each write, so a file's blocks are the same wherever it lies in an archive.
type framer struct {
	to       *bufio.Writer
	known    *knownBlocks
	next     place           // of the next block
	seen     places          // the archive's own blocks
	referred map[string]bool // the keys of those that were not sent
}

func (f *framer) Write(p []byte) (n int, err error) {
	for block := range slices.Chunk(p, blockSize) {
		var stored place
		if len(block) >= leastBlock {
			hash := maphash.Bytes(seed, block)
			stored, f.seen[hash] = f.known.find(hash), f.next
		}
		if stored.key == "" {
			fmt.Fprintf(f.to, frameLine, len(block), 0, 0, inline)
			_, err = f.to.Write(block) // which also gives the error of the line
		} else {
			f.referred[stored.key] = true
			fmt.Fprintf(f.to, frameLine, len(block), stored.offset, crc32.ChecksumIEEE(block), stored.key)
			err = f.to.Flush() // so that the relay copies meanwhile
		}
		if err != nil {
			return n, err
		}
		n, f.next.offset = n+len(block), f.next.offset+int64(len(block))
	}
	return n, nil
}

// frames reads what a framer wrote. It must be closed.
type frames struct {
	from    *bufio.Reader
	store   *Store
	archive io.ReadCloser // the one last referred to
	key     string
}

// next gives a block within buffer, or io.EOF.
func (f *frames) next(ctx context.Context, buffer []byte) (block []byte, err error) {
	line, err := f.from.ReadSlice('\n')
	if err != nil && (err != io.EOF || len(line) == 0) {
		return nil, err
	}
	var size int
	var stored place
	var sum uint32
	if _, err := fmt.Sscanf(string(line), frameLine, &size, &stored.offset, &sum, &stored.key); err != nil || size < 0 || size > len(buffer) {
		return nil, fmt.Errorf("%.100q begins no block", line)
	}
	if block = buffer[:size]; stored.key == inline {
		_, err = io.ReadFull(f.from, block)
	} else if err = f.copy(ctx, stored, block); err == nil && crc32.ChecksumIEEE(block) != sum {
		err = fmt.Errorf("%s has other bytes at %d", stored.key, stored.offset)
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return block, err
}

func (f *frames) copy(ctx context.Context, stored place, block []byte) error {
	if stored.key != f.key {
		if err := checkKey(stored.key); err != nil {
			return err
		}
		archive, _, err := f.store.backend.get(ctx, stored.key)
		if err != nil {
			return err
		}
		f.close()
		f.archive, f.key = archive, stored.key
	}
	_, err := f.archive.(io.Seeker).Seek(stored.offset, io.SeekStart)
	if err == nil {
		_, err = io.ReadFull(f.archive, block)
	}
	return err
}

func (f *frames) close() {
	if f.archive != nil {
		_ = f.archive.Close() // it was only read
	}
}
