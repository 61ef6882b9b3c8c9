package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
)

// project is a git repository, or a plain folder.
type project struct {
	root string
	git  bool
}

// findProject gives the repository around dir, else the Python project around it, else the folder plain.
func findProject(dir, plain string) project {
	home, _ := os.UserHomeDir()
	found := project{root: plain}
	// A repository of the user's home folder is one of settings.
	for root := dir; root == dir || root != resolved(home) && root != "/"; root = filepath.Dir(root) {
		if repository := (project{root, true}); disk.Exists(filepath.Join(root, ".git")) {
			if ignored, _ := repository.ignored([]string{disk.Relative(root, dir) + "/"}); root == dir || len(ignored) == 0 {
				return repository
			}
			break
		}
		if len(root) < len(found.root) && found.root == plain && (disk.Exists(filepath.Join(root, "pyproject.toml")) || disk.Exists(filepath.Join(root, "setup.py"))) {
			found.root = root
		}
		if root == "/" {
			break
		}
	}
	return found
}

// ask runs git, and splits its answer at NULs. A plain folder has none.
func (p project) ask(input []string, args ...string) ([]string, error) {
	if !p.git {
		return nil, nil
	}
	git := exec.Command("git", append([]string{"--no-optional-locks", "-C", p.root}, args...)...)
	git.Stdin = strings.NewReader(strings.Join(input, "\x00"))
	output, err := git.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		if err = nil; failure.ExitCode() != 1 { // 1 says that nothing was found
			err = errors.New(strings.TrimSpace(string(failure.Stderr)))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("asking git for the files of %s (or list them under `inputs:`): %w", p.root, err)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), nil
}

func (p project) tracked() ([]string, error) {
	return p.ask(nil, "ls-files", "-z", "--recurse-submodules")
}

func (p project) ignored(paths []string) ([]string, error) {
	return p.ask(paths, "check-ignore", "-z", "--stdin", "--no-index")
}

// commit ends in + if any of the snapshot's code is not as that commit has it.
func (p project) commit(s *Snapshot) string {
	head, _ := p.ask(nil, "rev-parse", "-q", "--verify", "HEAD") // a new repository has none
	if len(head) == 0 {
		return ""
	}
	tracked, _ := p.tracked()
	edited, _ := p.ask(nil, "diff", "-z", "--name-only", "--ignore-submodules=untracked", "HEAD")
	slices.Sort(tracked)
	code, commit := s.code(), strings.TrimSpace(head[0])
	for _, path := range edited {
		if info, err := os.Stat(filepath.Join(p.root, path)); code[path] != "" || err != nil && IsCode(path) || err == nil && info.IsDir() {
			return commit + "+"
		}
	}
	for path := range code {
		if _, known := slices.BinarySearch(tracked, path); !known && path != commandName {
			return commit + "+"
		}
	}
	return commit
}

// A folder is taken for data, and is not searched further, once it has shown this many entries and no source file.
const dataAfter = 2000

// search lists the code under a folder, whatever git thinks of it. It also counts the sources and all entries that it saw.
func (p project) search(dir string) (code []string, sources, seen int) {
	entries, whole := List(filepath.Join(p.root, dir), dataAfter)
	if !whole && (dir == "." || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsSource(e.Name()) })) {
		entries, _ = List(filepath.Join(p.root, dir), mostFiles)
	}
	seen = len(entries)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.IsDir() && (IsCode(path) || isScript(entry)) {
			if code = append(code, path); IsSource(path) {
				sources++
			}
		}
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if sources == 0 && seen > dataAfter && dir != "." {
			break
		}
		if (entry.IsDir() || entry.Type() == fs.ModeSymlink && isLinkedCode(filepath.Join(p.root, path))) && !IsEnvironment(filepath.Join(p.root, path)) && !holdsRuns(path) {
			inner, innerSources, innerSeen := p.search(path)
			code, sources, seen = append(code, inner...), sources+innerSources, seen+innerSeen
		}
	}
	if sources == 0 && seen > dataAfter && dir != "." && !Under(dir+"/.", isConfigFolder) {
		return nil, 0, seen
	}
	return code, sources, seen
}

// isLinkedCode reports whether a link leads to a folder of source files, as one that projects share. No link in there is followed.
func isLinkedCode(link string) bool {
	name := filepath.Base(link)
	if IsDataFolder(name) || IsOutputFolder(name) || BeyondLink(link) || filepath.IsLocal(disk.Relative(resolved(link), link)) {
		return false
	}
	entries, _ := List(link+"/", dataAfter)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsSource(e.Name()) })
}

// BeyondLink reports whether one of the folders on an absolute path is a link.
func BeyondLink(path string) bool { return resolved(filepath.Dir(path)) != filepath.Dir(path) }

// holdsRuns reports whether a folder is a tool's own, or one run's in a folder of outputs. Those hold copies of code.
func holdsRuns(path string) bool {
	name, parent := filepath.Base(path), filepath.Base(filepath.Dir(path))
	return slices.Contains([]string{"wandb", "mlruns", "multirun", "lightning_logs"}, path) ||
		IsOutputFolder(parent) && (IsRunFolder(name) || !strings.HasPrefix(parent, "exp") && !Under(path, isConfigFolder) && filepath.Dir(path) == parent)
}

func isScript(entry fs.DirEntry) bool {
	if filepath.Ext(entry.Name()) != "" {
		return false
	}
	info, err := entry.Info()
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && info.Size() <= largestOther
}

// List gives a folder's entries by name, and whether that is all of them. It reads little more than limit.
func List(dir string, limit int) (entries []fs.DirEntry, whole bool) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, true
	}
	defer func() { _ = folder.Close() }()
	entries, _ = folder.ReadDir(limit + 1) // what cannot be read cannot be used either
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, len(entries) <= limit
}

// resolved follows a path's links, if it exists.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
