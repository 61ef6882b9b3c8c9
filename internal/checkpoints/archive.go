package checkpoints

import (
	"archive/tar"
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"ablate/sweeps/kept"
)

// A checkpoint is a tar archive, which tar itself opens, followed by a line with the format's version and
// the SHA-256 of the archive and that version.
const (
	format  = 1
	trailer = "ablate checkpoint %d %x\n"
)

// blockSize is that of the pieces in which a file's content is written and read, counting from the file's start.
const blockSize = 1 << 20

var buffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// eachBlock reads size bytes.
func eachBlock(r io.Reader, size int64, use func(block []byte) error) error {
	buffer := buffers.Get().(*[blockSize]byte)
	defer buffers.Put(buffer)
	for ; size > 0; size -= blockSize {
		block := buffer[:min(size, blockSize)]
		if _, err := io.ReadFull(r, block); err != nil {
			return err
		}
		if err := use(block); err != nil {
			return err
		}
	}
	return nil
}

// sideHash is a SHA-256 that takes in a large write on another core, since that costs as much as all the rest of a copy.
type sideHash struct {
	hash.Hash
	bytes   int64
	pending []byte
	busy    sync.WaitGroup
}

func (h *sideHash) Write(p []byte) (int, error) {
	h.busy.Wait()
	if h.bytes += int64(len(p)); len(p) < blockSize/4 {
		return h.Hash.Write(p)
	}
	h.pending = append(h.pending[:0], p...)
	h.busy.Go(func() { h.Hash.Write(h.pending) })
	return len(p), nil
}

func seal(archive hash.Hash, version int) []byte {
	_, _ = fmt.Fprint(archive, version) // a hash takes any write
	return archive.Sum(nil)
}

// pack writes the files, folders and links under dir. Files keep their times, by which programs find
// their newest.
func pack(w io.Writer, dir string) error {
	err := Pack(w, func(archive Packer) error {
		return fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			return archive.add(dir, filepath.Join(dir, name), name)
		})
	})
	if failure := new(fs.PathError); errors.As(err, &failure) && failure.Op != "write" && !vanished(failure, dir) {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}

// Packer adds to an archive.
type Packer struct{ tar *tar.Writer }

// Add takes a file from anywhere.
func (p Packer) Add(file kept.File) error { return p.add("", file.Path, file.Name) }

func (p Packer) write(header *tar.Header, content io.Reader) error {
	if err := p.tar.WriteHeader(header); err != nil {
		return err
	}
	return eachBlock(content, header.Size, func(block []byte) error {
		_, err := p.tar.Write(block)
		return err
	})
}

// Pack writes an archive for Unpack. The same files give the same bytes.
func Pack(w io.Writer, fill func(Packer) error) error {
	digest := &sideHash{Hash: sha256.New()}
	archive := tar.NewWriter(io.MultiWriter(digest, w))
	err := fill(Packer{archive})
	if err == nil {
		err = archive.Close()
	}
	if err == nil {
		_, err = fmt.Fprintf(w, trailer, format, seal(digest, format))
	}
	return err
}

// packedSize estimates what pack will write.
func packedSize(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error { // pack tells of what fails
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size() + 2048 // with its headers and padding
			}
		}
		return nil
	})
	return size
}

// vanished reports whether a file went while it was being copied, so that another try may succeed.
func vanished(failure *fs.PathError, dir string) bool {
	_, err := os.Stat(dir)
	return err == nil && errors.Is(failure, fs.ErrNotExist)
}

func (p Packer) add(dir, source, name string) error {
	info, err := os.Lstat(source)
	if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch {
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return p.write(header, nil)
	case !info.Mode().IsRegular():
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = linkTarget(dir, source); err != nil {
			return err
		}
		return p.write(header, nil)
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	return errors.Join(p.write(header, file), file.Close())
}

// linkTarget makes a link into dir relative, since the next attempt has the folder at another path.
func linkTarget(dir, link string) (string, error) {
	target, err := os.Readlink(link)
	if inside, relErr := filepath.Rel(dir, target); err != nil || dir == "" || relErr != nil || !filepath.IsLocal(inside) {
		return target, err
	}
	return filepath.Rel(filepath.Dir(link), target)
}

// Unpack fills dir, and writes nowhere else. An error is ErrDamaged unless it came from reading the store or writing the disk.
func Unpack(r io.Reader, dir string) error { return unpack(r, dir, func([]byte, int64) {}) }

// unpack also shows each block of each file, with its offset in the archive.
func unpack(r io.Reader, dir string, show func(block []byte, offset int64)) error {
	if err := empty(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var failure error // only the checksum tells whether the disk or a damaged name was at fault, so the rest is read too
	err = read(r, func(header *tar.Header, content io.Reader, offset int64) error {
		if failure == nil {
			failure = extract(root, header, func(file io.Writer) error {
				return eachBlock(content, header.Size, func(block []byte) error {
					show(block, offset)
					offset += int64(len(block))
					_, err := file.Write(block)
					return err
				})
			})
		}
		return nil
	})
	if failure != nil && !errors.As(failure, new(syscall.Errno)) { // such as a path through a link that leads out
		failure = fmt.Errorf("%w: %w", ErrDamaged, failure)
	}
	return cmp.Or(err, failure)
}

// read goes through an archive's entries, and then checks it. offset is where an entry's content begins.
func read(r io.Reader, visit func(header *tar.Header, content io.Reader, offset int64) error) error {
	source := &watchedReader{Reader: r}
	buffered := bufio.NewReaderSize(source, 1<<16)
	digest := &sideHash{Hash: sha256.New()}
	archive := tar.NewReader(io.TeeReader(wholeReader{buffered}, digest))
	header, failure := next(archive)
	for ; failure == nil; header, failure = next(archive) {
		if err := visit(header, archive, digest.bytes); err != nil {
			return err
		}
	}
	line, _ := io.ReadAll(io.LimitReader(buffered, 256)) // source keeps the error
	var version int
	_, _ = fmt.Sscanf(string(line), trailer, &version, new([]byte)) // what is missing fails the comparison below
	switch {
	case source.err != nil:
		return source.err
	case string(line) != fmt.Sprintf(trailer, version, seal(digest, version)):
		return fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	case version > format:
		return fmt.Errorf("it has format %d, from a newer ablate; this one reads %d", version, format)
	case failure != io.EOF:
		return fmt.Errorf("%w: %w", ErrDamaged, failure)
	}
	return nil
}

// next refuses what pack never writes: a name that leads out, and a sparse file, which unpacks to any size.
func next(archive *tar.Reader) (*tar.Header, error) {
	header, err := archive.Next()
	if err != nil {
		return nil, err
	}
	sound := filepath.IsLocal(header.Name) && (header.Typeflag == tar.TypeReg || header.Size == 0 && (header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeSymlink))
	for key := range header.PAXRecords {
		sound = sound && !strings.HasPrefix(key, "GNU.sparse.")
	}
	if !sound {
		return nil, fmt.Errorf("%q is no file, folder or link within it", header.Name)
	}
	return header, nil
}

func extract(root *os.Root, header *tar.Header, fill func(io.Writer) error) error {
	mode := fs.FileMode(header.Mode).Perm()
	if _, err := root.Lstat(filepath.Dir(header.Name)); err != nil { // not every archive lists its folders
		if err := root.MkdirAll(filepath.Dir(header.Name), 0o777); err != nil {
			return err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(inPieces{file}), file.Close(), root.Chtimes(header.Name, header.ModTime, header.ModTime))
}

// inPieces writes to a file 64 KiB at a time. In a virtual machine, whole blocks took twice as long to reach the page cache.
type inPieces struct{ io.Writer }

func (w inPieces) Write(p []byte) (n int, err error) {
	for written := 0; n < len(p) && err == nil; n += written {
		written, err = w.Writer.Write(p[n:min(n+1<<16, len(p))])
	}
	return n, err
}

// wholeReader fills the buffer that it is given, where a connection would give a little at a time.
type wholeReader struct{ io.Reader }

func (w wholeReader) Read(p []byte) (int, error) {
	n, err := io.ReadFull(w.Reader, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}

func empty(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}

// watchedReader tells a store that failed from an archive that ends too soon.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}
