package sweeps

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ablate/internal/usage"
)

func readRegularFile(path string) (source, bool, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return source{}, false, nil
	}
	return readFile(path)
}

// readFile reads a sweep file, which may be a pipe. A folder is no sweep, nor is the program `train` beside
// train.yaml, so that neither can hide a sweep of its name.
func readFile(path string) (_ source, isFile bool, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return source{}, false, usage.Errorf("%w", err)
	}
	if err != nil || info.IsDir() {
		return source{}, false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return source{}, false, usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return source{}, false, err
	}
	if info.Mode()&0o111 != 0 && !strings.ContainsAny(path, "./") && isProgram(content) {
		return source{}, false, nil
	}
	if len(content) > maxFileSize {
		return source{}, false, usage.Errorf("%s is larger than the %d MiB that a sweep file may be", path, maxFileSize>>20)
	}
	src := source{typed: path}
	if src.Text, _, err = transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content)); err != nil {
		return src, false, usage.Errorf("%s: %w", path, err)
	}
	if src.Path, err = filepath.Abs(path); err != nil {
		return src, false, err
	}
	if src.Dir = filepath.Dir(src.Path); !info.Mode().IsRegular() {
		src.Dir, err = os.Getwd()
	}
	return src, true, err
}

// isProgram knows scripts, ELF and Mach-O. The mode cannot tell: on some file systems every file is executable.
func isProgram(content []byte) bool {
	return slices.ContainsFunc([]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(magic string) bool {
		return bytes.HasPrefix(content, []byte(magic))
	})
}

// NameOf is the name of the sweep that a SWEEP argument means: the one in a file, or else the argument itself.
func NameOf(argument string) (string, error) {
	src, isFile, err := readFile(argument)
	if err != nil || !isFile {
		return argument, err
	}
	return nameOf(&src)
}
