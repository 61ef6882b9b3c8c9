// Package durable writes files that are whole or absent, whenever the process or the power fails.
package durable

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Write makes or replaces a file with what fill writes. If fill fails, nothing changes. A file keeps its
// permissions, and a link stays and its target is written. A pipe, a device, or a descriptor such as
// /dev/stdout cannot be replaced, and is written to directly.
func Write(path string, fill func(io.Writer) error) error {
	if descriptor, ok := Descriptor(path); ok {
		file, err := inherited(descriptor, path)
		if err != nil {
			return err
		}
		return errors.Join(buffered(file, fill), file.Close())
	}
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(file, fill), file.Close())
	}
	target := follow(path)
	partial := filepath.Join(filepath.Dir(target), ".partial-"+rand.Text())
	var mode fs.FileMode
	if old != nil {
		mode = old.Mode().Perm()
	}
	err = Replace(target, partial, mode, fill)
	if failure := new(fs.PathError); errors.As(err, &failure) && failure.Path == partial {
		return fmt.Errorf("writing %s: %w", path, failure.Err)
	}
	return err
}

// Replace writes draft, syncs it, and renames it to path. A kill can leave draft behind. A mode of 0 is left to the umask.
func Replace(path, draft string, mode fs.FileMode, fill func(io.Writer) error) error {
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, cmp.Or(mode, 0o666))
	if err != nil {
		return err
	}
	if mode != 0 {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	if err = buffered(file, fill); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// SyncFolder makes the names in a folder last, after a file was made, renamed or removed there.
func SyncFolder(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// inherited copies a descriptor that the process was started with. Opening its path instead would
// lose the position in a file, and fails for a socket.
func inherited(descriptor int, path string) (*os.File, error) {
	flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 { // one of the process's own, such as its database
		return nil, fmt.Errorf("writing %s: descriptor %d is not open", path, descriptor)
	}
	copied, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return os.NewFile(uintptr(copied), path), nil
}

func buffered(file *os.File, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 1<<15)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
