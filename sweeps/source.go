package sweeps

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
)

// findSource gives the sweep that a request names, with the settings that it was stored with
// and then those of the request. It also finds the stored sweep that a run would replace.
func (p *Plan) findSource(request Request, sources Sources) (source, error) {
	given, err := parseSettings(request.Set)
	if err != nil {
		return source{}, err
	}
	src, isFile, err := readFile(request.Sweep)
	if err != nil {
		return src, err
	}
	if !isFile {
		if src, err = p.findByName(request, sources); err != nil {
			return src, err
		}
	}
	kept := src.Settings
	src.Home, src.Settings = request.Home, slices.Concat(kept, given)
	name, err := nameOf(&src)
	if err != nil {
		return src, err
	}
	if p.stored == nil || name != request.Sweep {
		if err := p.lookUp(name, request, sources); err != nil {
			return src, err
		}
	}
	src.old = nil // a copy under another name is a new sweep
	if p.stored != nil && p.earlier.isOf(src) {
		earlier := p.earlier.Source
		kept, src.Workdir, src.old, src.NewCommand = earlier.Settings, earlier.Workdir, earlier.old, earlier.NewCommand
		if !src.accepted && src.Text == earlier.Text {
			src.accepted, src.root = true, nil
		}
	}
	if kept, err = p.keepSettings(kept, given, request.Unset); err != nil {
		return src, err
	}
	for i, s := range given {
		// A program in the file's folder runs there, but its path was typed in this one.
		path := s.place().path(s.Value)
		if s.Key == "program" && s.Dir != src.Dir && exists(path) && (src.old != nil || within(src.Dir, path)) {
			given[i].Value = path
		}
		// The same command typed again is accepted as it was before.
		given[i].kept = p.stored != nil && slices.ContainsFunc(p.earlier.Source.Settings, func(k setting) bool { return k.String() == s.String() })
	}
	src.Settings = slices.Concat(kept, given)
	return src, nil
}

func (p *Plan) findByName(request Request, sources Sources) (source, error) {
	if err := p.lookUp(request.Sweep, request, sources); err != nil {
		return source{}, err
	}
	if p.stored != nil {
		src := p.earlier.Source
		if now, isFile, _ := readRegularFile(src.Path); isFile && now.Text != src.Text {
			p.Notices = append(p.Notices, fmt.Sprintf(
				"%s has changed since %s was stored; this is the stored sweep. Name the file to apply the change", src.Path, request.Sweep))
		}
		return src, nil
	}
	if text, ok := Builtin(request.Sweep); ok {
		dir, err := os.Getwd()
		return source{Builtin: request.Sweep, Text: text, Dir: dir}, err
	}
	near := Builtins()
	for _, pattern := range []string{"*.yaml", "*.yml"} {
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(request.Sweep), pattern))
		near = append(near, files...)
	}
	hint := spelling.Hint(request.Sweep, near)
	if hint == "" {
		hint = "; the built-in ones are " + strings.Join(Builtins(), ", ")
	}
	return source{}, usage.Errorf("%q is not a file, a stored sweep or a built-in sweep%s", request.Sweep, hint)
}

func (p *Plan) lookUp(name string, request Request, sources Sources) (err error) {
	if p.stored = nil; sources.Stored != nil {
		p.stored, err = sources.Stored(name)
	}
	if p.stored == nil || err != nil {
		return err
	}
	if p.earlier, err = decodeDefinition(p.stored.Definition); err != nil {
		return err
	}
	p.earlier.Source.follow(request.Home)
	return nil
}

// keepSettings drops the stored settings that the request replaces or unsets, and says which stay.
func (p *Plan) keepSettings(stored, given []setting, unset []string) (kept []setting, _ error) {
	var keys, shown []string
	for _, s := range stored {
		keys = append(keys, s.Key)
	}
	for _, key := range unset {
		if _, isName := spelling.Match(key, []string{"name", "sweep.name"}); isName {
			return nil, usage.Errorf("--unset %s: a stored sweep keeps its name; --set name=OTHER makes a copy", key)
		}
		if _, ok := spelling.Match(key, keys); !ok {
			return nil, usage.Errorf("--unset %s: the sweep has no such --set stored%s", key, spelling.Hint(key, keys))
		}
	}
	for _, s := range stored {
		_, gone := spelling.Match(s.Key, unset)
		if s.kept = true; gone || !slices.Contains(latest(slices.Concat([]setting{s}, given)), s) {
			continue
		}
		if kept = append(kept, s); s.Key != "name" {
			shown = append(shown, "--set "+s.String())
		}
	}
	if len(shown) > 0 {
		p.Notices = append(p.Notices, "kept from the stored sweep: "+strings.Join(shown, " "))
	}
	return kept, nil
}

// isOf tells the sweep's own file, which may have been edited, moved or copied, from another of the same name.
func (d definition) isOf(now source) bool {
	stored := d.Source
	switch {
	case stored.Text == now.Text && (!d.Summary.Command || stored.Dir == now.Dir): // in another folder, it names another program
		return true
	case stored.Builtin != "" || now.Builtin != "":
		return stored.Builtin == now.Builtin
	}
	before, err := os.Stat(stored.Path)
	if err != nil {
		return true
	}
	after, err := os.Stat(now.Path)
	return err == nil && os.SameFile(before, after)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// follow finds the folders of a stored sweep again after they were moved or copied together with the home.
func (s *source) follow(home string) {
	if s.Home == "" || home == "" || s.Home == home {
		return
	}
	beside := func(path string) (string, bool) {
		relative, err := filepath.Rel(s.Home, path) // it refuses all but an absolute path
		return filepath.Join(home, relative), err == nil && exists(filepath.Join(home, relative))
	}
	// The original of a copy is still there, with code that must not run in the copy's name.
	_, copied := beside(s.Path)
	move := func(path *string) {
		if moved, found := beside(*path); found && (!exists(*path) || copied && within(filepath.Dir(s.Home), *path)) {
			*path = moved
		}
	}
	move(&s.Path)
	move(&s.Dir)
	for i := range s.Settings {
		move(&s.Settings[i].Dir)
		move(&s.Settings[i].Value)
	}
}
