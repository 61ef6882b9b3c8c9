package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ablate/internal/disk"
	"ablate/trainer/params"
)

// Cache is a folder of decoded data, shared by all trials on a host. It only saves time: what
// cannot be written to it, or is not read back whole, is decoded again. The zero value keeps nothing.
type Cache struct {
	Folder string
	Bytes  int64
}

// CacheIn is the cache in a folder.
func CacheIn(folder string) (Cache, error) {
	bytes, err := disk.CacheLimit()
	return Cache{folder, bytes}, err
}

// slotFile is one sparse file of equal slots, each followed by its checksum. Whoever fills a slot writes
// the same bytes, so processes need no lock, and a torn or unwritten slot just fails its check.
type slotFile struct {
	file      *os.File
	slotBytes int
	slots     int64 // only the first so many are cached; all are drawn equally often, so no others would do better
	buffers   sync.Pool
}

const shelfSuffix = ".decoded"

// slotFile opens the slotFile for what key describes. A trial has three, so each gets up to a third of the room.
func (c Cache) slotFile(key string, slotBytes int, slots int64) *slotFile {
	s := &slotFile{slotBytes: slotBytes}
	s.buffers.New = func() any { return new(make([]byte, slotBytes+crc32.Size)) }
	var disk unix.Statfs_t
	if c.Folder == "" || slots == 0 || os.MkdirAll(c.Folder, 0o700) != nil || unix.Statfs(c.Folder, &disk) != nil {
		return s
	}
	name := sha256.Sum256(fmt.Appendln(nil, params.Version, key, slotBytes))
	path := filepath.Join(c.Folder, hex.EncodeToString(name[:12])+shelfSuffix)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return s
	}
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	// Leave most of the free space to checkpoints and results.
	room := min(c.Bytes/3, max(size, int64(disk.Bavail)*int64(disk.Bsize)/8))
	s.file, s.slots = file, min(slots, room/s.stride())
	if size != s.slots*s.stride() {
		_ = file.Truncate(s.slots * s.stride())
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	c.evict()
	return s
}

// evict removes the slotFiles opened longest ago until the rest fit. A trial that has one open keeps using it.
func (c Cache) evict() {
	entries, _ := os.ReadDir(c.Folder)
	var slotFiles []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == shelfSuffix {
			slotFiles = append(slotFiles, info)
		}
	}
	slices.SortFunc(slotFiles, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range slotFiles {
		if total += info.Size(); total > c.Bytes {
			_ = os.Remove(filepath.Join(c.Folder, info.Name()))
		}
	}
}

func (s *slotFile) stride() int64 { return int64(s.slotBytes + crc32.Size) }

func (s *slotFile) holds(slot int64) bool { return slot < s.slots }

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// checksum is odd, so that a slot of zeros never passes.
func checksum(slot int64, content []byte) uint32 {
	return crc32.Update(uint32(slot), castagnoli(), content) | 1
}

// get calls use with a slot's content, if it is there.
func (s *slotFile) get(slot int64, use func(content []byte)) bool {
	if !s.holds(slot) {
		return false
	}
	buffer := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(buffer)
	content, sum := (*buffer)[:s.slotBytes], (*buffer)[s.slotBytes:]
	if _, err := s.file.ReadAt(*buffer, slot*s.stride()); err != nil || binary.LittleEndian.Uint32(sum) != checksum(slot, content) {
		return false
	}
	use(content)
	return true
}

func (s *slotFile) put(slot int64, content []byte) {
	if !s.holds(slot) {
		return
	}
	buffer := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(buffer)
	copy(*buffer, content)
	binary.LittleEndian.PutUint32((*buffer)[s.slotBytes:], checksum(slot, content))
	_, _ = s.file.WriteAt(*buffer, slot*s.stride())
}

func (s *slotFile) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
