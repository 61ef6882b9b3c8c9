package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/syntax"
)

// findSource gives the sweep that a request names, with the settings that it was stored with
// and then those of the request. It also finds the stored sweep that a run would replace.
func (p *Plan) findSource(request Request, sources Sources) (sweeps.Source, error) {
	if request.Sent != nil {
		src := *request.Sent
		name, err := file.Name(p.workloads, &src)
		src.Home = request.Home
		return src, cmp.Or(err, p.lookUp(name, request, sources))
	}
	given, err := sweeps.ParseSettings(request.Dir, request.Set)
	if err != nil {
		return sweeps.Source{}, err
	}
	src, isFile := sweeps.Source{Path: request.Sweep, Dir: filepath.Dir(request.Sweep), Text: request.Text}, true
	if request.Text == "" {
		src, isFile, err = file.Load(request.Dir, request.Sweep)
	}
	if err != nil {
		return src, err
	}
	if request.Sweep == "" { // its settings say it all
		src = sweeps.Source{Dir: request.Dir, Text: "{}\n"}
	} else if !isFile {
		if src, err = p.findByName(request, sources); err != nil {
			return src, err
		}
	}
	kept := src.Settings
	src.Home, src.Settings = request.Home, slices.Concat(kept, given)
	name, err := file.Name(p.workloads, &src)
	if err != nil {
		return src, err
	}
	if p.stored == nil || name != request.Sweep {
		if err := p.lookUp(name, request, sources); err != nil {
			return src, err
		}
	}
	src.Old = nil // a copy under another name is a new sweep
	if p.stored != nil && isOf(p.earlier, src) {
		earlier := p.earlier.Source
		kept, src.Workdir, src.Old, src.NewCommand = earlier.Settings, earlier.Workdir, earlier.Old, earlier.NewCommand
		if !src.Accepted && src.Text == earlier.Text {
			src.Accepted, src.Root = true, nil
		}
	}
	if kept, err = p.keepSettings(kept, given, request.Unset); err != nil {
		return src, err
	}
	isPath := func(name string) bool {
		return slices.ContainsFunc(p.workloads, func(w sweeps.Workload) bool {
			return slices.ContainsFunc(w.Rules().Keys, func(key sweeps.Key) bool { return key.Name == name && key.Path })
		})
	}
	for i, s := range given {
		// A program in the file's folder runs there, but its path was typed in this one.
		path := s.Place(nil).Path(s.Value)
		if isPath(s.Key) && s.Dir != src.Dir && sweeps.Exists(path) && (src.Old != nil || sweeps.Within(src.Dir, path)) {
			given[i].Value = path
		}
		// The same command typed again is accepted as it was before.
		given[i].Kept = p.stored != nil && slices.ContainsFunc(p.earlier.Source.Settings, func(k sweeps.Setting) bool { return k.String() == s.String() })
	}
	src.Settings = slices.Concat(kept, given)
	return src, nil
}

func (p *Plan) findByName(request Request, sources Sources) (sweeps.Source, error) {
	if err := p.lookUp(request.Sweep, request, sources); err != nil {
		return sweeps.Source{}, err
	}
	if p.stored != nil {
		src := p.earlier.Source
		if hasChanged(src) {
			p.Notices = append(p.Notices, fmt.Sprintf(
				"%s has changed since %s was stored; this is the stored sweep. Name the file to apply the change", src.Path, request.Sweep))
		}
		return src, nil
	}
	var builtins []string
	for _, w := range p.workloads {
		if text, ok := w.Rules().Builtins[request.Sweep]; ok {
			return sweeps.Source{Builtin: request.Sweep, Text: text, Dir: request.Dir}, nil
		}
		builtins = append(builtins, slices.Sorted(maps.Keys(w.Rules().Builtins))...)
	}
	near, folder := slices.Clone(builtins), filepath.Dir(request.Sweep)
	entries, _ := os.ReadDir(syntax.Place{Dir: request.Dir}.Path(folder)) // only for the hint
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension == ".yaml" || extension == ".yml" {
			near = append(near, filepath.Join(folder, entry.Name()))
		}
	}
	hint := cmp.Or(spelling.Hint(request.Sweep, near), "; the built-in ones are "+strings.Join(builtins, ", "))
	return sweeps.Source{}, usage.Errorf("%q is not a file, a stored sweep or a built-in sweep%s", request.Sweep, hint)
}

func (p *Plan) lookUp(name string, request Request, sources Sources) (err error) {
	if p.stored = nil; sources.Stored != nil {
		p.stored, err = sources.Stored(name)
	}
	if p.stored == nil || err != nil {
		return err
	}
	if p.earlier, err = sweeps.DecodeDefinition(p.stored.Definition); err != nil {
		return err
	}
	p.earlier.Source.Follow(request.Home)
	return nil
}

// keepSettings drops the stored settings that the request replaces or unsets, and says which stay.
func (p *Plan) keepSettings(stored, given []sweeps.Setting, unset []string) (kept []sweeps.Setting, _ error) {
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
		if s.Kept = true; gone || !slices.Contains(sweeps.Latest(slices.Concat([]sweeps.Setting{s}, given)), s) {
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
func isOf(d sweeps.Definition, now sweeps.Source) bool {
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

func hasChanged(stored sweeps.Source) bool {
	if info, err := os.Stat(stored.Path); err != nil || !info.Mode().IsRegular() { // a pipe would block
		return false
	}
	now, isFile, _ := file.Load("", stored.Path)
	return isFile && now.Text != stored.Text
}
