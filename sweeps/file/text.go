package file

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
	"ablate/sweeps"
)

const maxFileSize = 4 << 20

// Load reads the sweep file whose path was typed in dir. It may be a pipe.
// A folder is no sweep, nor is the program `train` beside
// train.yaml, so that neither can hide a sweep of its name.
func Load(dir, path string) (_ sweeps.Source, isFile bool, err error) {
	full := path
	if dir != "" && !filepath.IsAbs(path) {
		full = dir + "/" + path // not cleaned, since .. may follow a link
	}
	info, err := os.Stat(full)
	if errors.Is(err, fs.ErrPermission) {
		return sweeps.Source{}, false, usage.Errorf("%w", err)
	}
	if err != nil || info.IsDir() {
		return sweeps.Source{}, false, nil
	}
	file, err := os.Open(full)
	if err != nil {
		return sweeps.Source{}, false, usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return sweeps.Source{}, false, err
	}
	if info.Mode()&0o111 != 0 && !strings.ContainsAny(path, "./") && isProgram(content) {
		return sweeps.Source{}, false, nil
	}
	if len(content) > maxFileSize {
		return sweeps.Source{}, false, usage.Errorf("%s is larger than the %d MiB that a sweep file may be", path, maxFileSize>>20)
	}
	src := sweeps.Source{Typed: path}
	if src.Text, _, err = transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content)); err != nil {
		return src, false, usage.Errorf("%s: %w", path, err)
	}
	if src.Path, err = filepath.Abs(full); err != nil {
		return src, false, err
	}
	if src.Dir = filepath.Dir(src.Path); !info.Mode().IsRegular() {
		src.Dir, err = filepath.Abs(dir)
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
	src, isFile, err := Load("", argument)
	if err != nil || !isFile {
		return argument, err
	}
	return Name(nil, &src)
}
