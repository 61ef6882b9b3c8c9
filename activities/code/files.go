package code

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The endings of source and configuration files. Notebooks, papers and results change while a sweep runs.
const (
	sources = " py pyx pxd pyi sh bash zsh r jl lua m pl rb js mjs cjs ts go rs c h cc cpp cxx hpp hh cu cuh cl" +
		" f f90 f95 java kt scala swift cs hs ml zig mojo stan sql proto cmake mk "
	configuration = " yaml yml json jsonnet libsonnet toml ini cfg conf gin lock pbtxt prototxt "
	// largestConfiguration is in bytes. A larger file of such a kind is data.
	largestConfiguration = 1 << 20
)

func among(endings, name string) bool {
	return strings.Contains(endings, " "+strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))+" ")
}

// files lists the paths to fingerprint, perhaps with repeats and with some that are not files.
func (w *Watcher) files() (names []string, err error) {
	if len(w.command.Inputs) > 0 {
		names, err = w.inputs()
	} else {
		names, err = w.trackedCode()
	}
	if program := w.command.Program.Program; program != "" {
		names = append(names, filepath.Clean(program))
	}
	// A command may name its script without ${program}. Its other arguments may be outputs, and an
	// interpreter named by its full path differs from host to host.
	for i, word := range w.command.Template {
		runs := i == 0 || i == 1 && w.command.Template[0] == "${env}"
		if among(sources, word) || runs && strings.Contains(word, "/") && !filepath.IsAbs(word) && !strings.Contains(word, "/bin/python") {
			names = append(names, filepath.Clean(word))
		}
	}
	return names, err
}

// inputs expands the sweep's globs. A folder stands for all that is in it, apart from what is hidden or
// what Python writes as it runs.
func (w *Watcher) inputs() (names []string, err error) {
	for _, glob := range w.command.Inputs {
		if info, err := os.Stat(w.path(glob)); err == nil && info.IsDir() {
			glob += "/**"
		}
		base, pattern := doublestar.SplitPattern(filepath.Clean(glob))
		matches, err := doublestar.Glob(os.DirFS(w.path(base)), pattern, doublestar.WithFilesOnly())
		if err != nil {
			return nil, fmt.Errorf("inputs: %s: %w", glob, err)
		}
		matches = slices.DeleteFunc(matches, func(match string) bool {
			return strings.Contains(match, "__pycache__/") || strings.Contains("/"+match, "/.") && !strings.Contains("/"+pattern, "/.")
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("inputs: %s matches no file", glob)
		}
		for _, match := range matches {
			names = append(names, filepath.Join(base, match))
		}
	}
	return names, nil
}

// trackedCode lists the source and configuration files that git tracks, and none outside a repository.
func (w *Watcher) trackedCode() ([]string, error) {
	if w.index == "" {
		if !inRepository(w.dir) {
			return nil, nil
		}
		index, err := w.git("rev-parse", "--git-path", "index")
		if err != nil {
			return nil, err
		}
		w.index = w.path(strings.TrimSpace(index))
	}
	index, _ := os.Stat(w.index) // a new repository has none
	if !w.tracked.holdsFor(index) {
		list, err := w.git("ls-files", "-z", "--recurse-submodules")
		if err != nil {
			return nil, err
		}
		w.tracked = stamp(slices.DeleteFunc(strings.Split(list, "\x00"), func(name string) bool { return !w.isCode(name) }), index)
	}
	return slices.Clone(w.tracked.value), nil
}

func (w *Watcher) isCode(name string) bool {
	base := filepath.Base(name)
	if among(sources, name) || base == "Makefile" || strings.HasPrefix(base, "requirements") {
		return true
	}
	if filepath.Ext(name) != "" && !among(configuration, name) {
		return false
	}
	info, err := os.Stat(w.path(name))
	if err != nil {
		return true // it counts if it comes back
	}
	return info.Mode().IsRegular() && info.Size() <= largestConfiguration && (filepath.Ext(name) != "" || info.Mode()&0o100 != 0)
}

func inRepository(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, ".git")); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	return dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}

func (w *Watcher) git(args ...string) (string, error) {
	output, err := exec.Command("git", append([]string{"-C", w.dir}, args...)...).Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		err = errors.New(strings.TrimSpace(string(failure.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("asking git for its files (or list them under `inputs:`): %w", err)
	}
	return string(output), nil
}
