package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ablate/internal/usage"
)

// contents is where a snapshot's files are read from, by hash.
type contents interface {
	read(hash string) ([]byte, error)
	size(hash string) int64
}

// Read gives a file's content.
func (s *Snapshot) Read(hash string) ([]byte, error) {
	if s.contents == nil {
		return nil, errors.New("some of the code did not arrive; run the command again")
	}
	return s.contents.read(hash)
}

// Text is Read for those who only search the code. A file that cannot be read fails when a folder is laid out.
func (s *Snapshot) Text(f File) []byte {
	if !f.Code || f.Unstored {
		return nil
	}
	text, _ := s.Read(f.Hash)
	return text
}

// Size is that of a file's content.
func (s *Snapshot) Size(hash string) int64 { return s.contents.size(hash) }

// BatchBytes is about how much of a snapshot is in memory, or in one call, at a time.
const BatchBytes = 4 << 20

// Batch gives the contents of the first of some hashes, and of as many more as fit in BatchBytes.
func (s *Snapshot) Batch(hashes []string) (batch map[string][]byte, err error) {
	batch = map[string][]byte{}
	for i, total := 0, 0; i < len(hashes) && total < BatchBytes; i++ {
		if batch[hashes[i]], err = s.Read(hashes[i]); err != nil {
			return nil, err
		}
		total += len(batch[hashes[i]])
	}
	return batch, nil
}

// files are paths, by hash.
type files func(hash string) string

func (f files) read(hash string) ([]byte, error) { return os.ReadFile(f(hash)) }

func (f files) size(hash string) int64 {
	if info, err := os.Stat(f(hash)); err == nil {
		return info.Size()
	}
	return 0
}

// InFolder has the contents read from a folder, where each is named by its hash.
func (s *Snapshot) InFolder(dir string) {
	s.contents = files(func(hash string) string { return filepath.Join(dir, hash) })
}

// liveFiles may have been edited.
type liveFiles struct{ files }

func (l liveFiles) read(hash string) ([]byte, error) {
	content, err := l.files.read(hash)
	if err == nil && hashOf(content) != hash {
		return nil, usage.Errorf("%s changed while the code was being stored; run the command again", l.files(hash))
	}
	return content, err
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// inProject has them read from the project itself, for as long as that has not changed.
func (s *Snapshot) inProject(root string) {
	paths := map[string]string{}
	for _, f := range s.Files {
		if !f.Unstored {
			paths[f.Hash] = f.Path
		}
	}
	s.contents = liveFiles{func(hash string) string { return filepath.Join(root, paths[hash]) }}
}

// spool has the first BatchBytes of the contents in memory, and the rest in a file without a name, which goes when the spool does.
type spool struct {
	first  map[string][]byte
	rest   *os.File
	places map[string]span
}

type span struct{ offset, size int64 }

func (s *spool) read(hash string) ([]byte, error) {
	place, spooled := s.places[hash]
	if !spooled {
		return s.first[hash], nil
	}
	content := make([]byte, place.size)
	_, err := s.rest.ReadAt(content, place.offset)
	return content, err
}

func (s *spool) size(hash string) int64 { return int64(len(s.first[hash])) + s.places[hash].size }

// Spool copies the contents from a source that answers as Batch does. Those of a large snapshot go on the disk of dir.
func (s *Snapshot) Spool(ctx context.Context, source func(context.Context, []string) (map[string][]byte, error), dir string) error {
	const mostAsked = 4000 // keeps a call small
	copied := &spool{first: map[string][]byte{}, places: map[string]span{}}
	var inMemory, onDisk int64
	for rest, asked := s.Hashes(), mostAsked; len(rest) > 0; {
		batch, err := source(ctx, rest[:min(len(rest), asked)])
		if err != nil {
			return err
		} else if len(batch) == 0 || slices.ContainsFunc(rest[:min(len(rest), len(batch))], func(hash string) bool { _, found := batch[hash]; return !found }) {
			return errors.New("some of it has been removed or changed meanwhile")
		}
		var more bytes.Buffer
		for hash, content := range batch {
			if size := int64(len(content)); inMemory+size <= BatchBytes {
				copied.first[hash], inMemory = content, inMemory+size
			} else {
				copied.places[hash], onDisk = span{onDisk, size}, onDisk+size
				more.Write(content)
			}
		}
		if err := copied.append(more.Bytes(), dir); err != nil {
			return err
		}
		rest, asked = rest[min(len(rest), len(batch)):], min(2*len(batch)+100, mostAsked)
	}
	s.contents = copied
	return nil
}

func (s *spool) append(more []byte, dir string) (err error) {
	if len(more) == 0 {
		return nil
	}
	if s.rest == nil {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			s.rest, err = os.CreateTemp(dir, "code")
		}
		if err != nil {
			return err
		}
		_ = os.Remove(s.rest.Name()) // it was only just made
	}
	_, err = s.rest.Write(more)
	return err
}
