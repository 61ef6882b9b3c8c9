package checkpoints

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Whatever an archive holds, nothing is written outside the folder, and without its checksum it is damaged.
func FuzzArchive(f *testing.F) {
	for _, headers := range [][]tar.Header{
		{{Name: "a", Typeflag: tar.TypeDir}, {Name: "a/b", Size: 3, Mode: 0o644}, {Name: "last", Typeflag: tar.TypeSymlink, Linkname: "a/b"}},
		{{Name: "../outside", Size: 3}},
		{{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "up/outside", Size: 3}},
		{{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "../outside"}, {Name: "link", Size: 3}},
	} {
		var seed bytes.Buffer
		archive := tar.NewWriter(&seed)
		for _, header := range headers {
			if err := archive.WriteHeader(&header); err != nil {
				f.Fatal(err)
			}
			_, _ = archive.Write(make([]byte, header.Size)) // Close tells
		}
		if err := archive.Close(); err != nil {
			f.Fatal(err)
		}
		f.Add(seed.Bytes())
	}
	parent := f.TempDir()
	dir := filepath.Join(parent, "checkpoint")
	f.Fuzz(func(t *testing.T, archive []byte) {
		archive = withHeaderSums(archive)
		if err := Unpack(bytes.NewReader(archive), dir); !errors.Is(err, ErrDamaged) {
			t.Fatalf("without a checksum: %v", err)
		}
		digest := sha256.New()
		digest.Write(archive)
		err := Unpack(bytes.NewReader(fmt.Appendf(archive, trailer, format, seal(digest, format))), dir)
		if beside, _ := os.ReadDir(parent); len(beside) != 1 {
			t.Fatalf("beside the folder: %v", beside)
		}
		if err != nil {
			return
		}
		var packed bytes.Buffer
		if err := pack(&packed, dir); errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrInvalid) {
			return // a mode that forbids reading, or a name that is not UTF-8
		} else if err = errors.Join(err, Unpack(&packed, dir)); err != nil {
			t.Fatalf("what was unpacked does not go through another checkpoint: %v", err)
		}
	})
}

// withHeaderSums repairs the checksums of tar's headers, at which nearly every mutation would end.
func withHeaderSums(archive []byte) []byte {
	archive = bytes.Clone(archive)
	for block := archive; len(block) >= 512; block = block[512:] {
		if bytes.HasPrefix(block[257:], []byte("ustar")) {
			copy(block[148:], "        ")
			sum := 0
			for _, b := range block[:512] {
				sum += int(b)
			}
			copy(block[148:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return archive
}
