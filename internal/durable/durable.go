// Package durable writes files that are whole or absent, whenever the process or the power fails.
package durable

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes or replaces a file with what fill writes. If fill fails, nothing changes.
// A path that is not a plain file, such as /dev/stdout, is written to directly.
func Write(path string, fill func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeTo(path, 0, fill)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	err := writeTo(partial, os.O_CREATE|os.O_EXCL, fill)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(partial)
	if failure := new(fs.PathError); errors.As(err, &failure) && failure.Path == partial {
		return fmt.Errorf("writing %s: %w", path, failure.Err)
	}
	return err
}

func writeTo(path string, create int, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|create, 0o666)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err = fill(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil && create != 0 {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
