package checkpoints

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ablate/sweeps/kept"
)

// A checkpoint is a tar archive, which tar itself opens, followed by a line with the format's version and
// the SHA-256 of the archive and that version.
const (
	format  = 1
	trailer = "ablate checkpoint %d %x\n"
)

func seal(archive hash.Hash, version int) []byte {
	_, _ = fmt.Fprint(archive, version) // a hash takes any write
	return archive.Sum(nil)
}

// pack writes the files, folders and links under dir. Files keep their times, by which programs find
// their newest.
func pack(w io.Writer, dir string) error {
	err := sealed(w, func(archive *tar.Writer) error {
		return fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			return packEntry(archive, dir, filepath.Join(dir, name), name)
		})
	})
	if failure := new(fs.PathError); errors.As(err, &failure) && failure.Op != "write" && !vanished(failure, dir) {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}

// PackFiles writes an archive for Unpack, of files from anywhere.
func PackFiles(w io.Writer, files []kept.File) error {
	return sealed(w, func(archive *tar.Writer) error {
		for _, file := range files {
			if err := packEntry(archive, "", file.Path, file.Name); err != nil {
				return err
			}
		}
		return nil
	})
}

func sealed(w io.Writer, fill func(*tar.Writer) error) error {
	digest := sha256.New()
	archive := tar.NewWriter(io.MultiWriter(w, digest))
	err := fill(archive)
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

func packEntry(archive *tar.Writer, dir, source, name string) error {
	info, err := os.Lstat(source)
	if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch {
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case !info.Mode().IsRegular():
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = linkTarget(dir, source); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	if err = archive.WriteHeader(header); err == nil {
		_, err = io.CopyN(archive, file, header.Size)
	}
	return errors.Join(err, file.Close())
}

// linkTarget makes a link into dir relative, since the next attempt has the folder at another path.
func linkTarget(dir, link string) (string, error) {
	target, err := os.Readlink(link)
	if inside, relErr := filepath.Rel(dir, target); err != nil || relErr != nil || !filepath.IsLocal(inside) {
		return target, err
	}
	return filepath.Rel(filepath.Dir(link), target)
}

// Unpack fills dir, and writes nowhere else. An error is ErrDamaged unless it came from reading the store or writing the disk.
func Unpack(r io.Reader, dir string) error {
	if err := empty(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	source := &watchedReader{Reader: r}
	buffered := bufio.NewReaderSize(source, 1<<18)
	digest := sha256.New()
	failure := extract(tar.NewReader(io.TeeReader(buffered, digest)), root)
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
	}
	return failure
}

// extract reads the archive to its end even if the disk fails, since only the checksum tells whether the
// disk or a damaged name was at fault.
func extract(archive *tar.Reader, root *os.Root) error {
	var diskErr error
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return diskErr
		} else if err != nil {
			return err
		}
		if diskErr == nil {
			diskErr = extractEntry(root, header, archive)
		}
	}
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(header.Mode).Perm()
	if _, err := root.Lstat(filepath.Dir(header.Name)); err != nil { // PackFiles lists no folders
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
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(header.Name, header.ModTime, header.ModTime))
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
