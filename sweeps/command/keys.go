package command

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// ReadKeys implements sweeps.Setup.
func (r *setup) ReadKeys(top map[string]*syntax.Node) {
	p := &Program{WandBMacrosOnly: r.Sweep.Source.Old != nil && !r.Sweep.Source.NewCommand}
	r.program = p
	if r.Sweep.Source.Path != "" && !r.Sweep.Source.Hydra {
		p.File = filepath.Base(r.Sweep.Source.Path)
	}
	p.Groups = slices.Sorted(maps.Keys(r.Sweep.Groups))
	if n := top["program"]; n != nil {
		p.Program, p.Template = n.Word("program"), DefaultTemplate()
		if strings.HasPrefix(p.Program, "~/") {
			p.Program = n.Path(p.Program)
		}
	}
	if n := top["command"]; n != nil {
		r.readCommand(n)
	}
	r.readFolders(top)
	p.Setup = top["setup"].Words("each command of setup")
	for _, item := range top["inputs"].Each() {
		if _, err := path.Match(item.Word("inputs"), ""); err != nil {
			item.Refuse("inputs: %s is not a valid glob", item.Shown())
		}
		p.Inputs = append(p.Inputs, item.Text)
	}
	if n := top["patterns"]; n != nil {
		n.MustMap("patterns")
		p.Patterns = map[string]string{}
		for i, key := range n.Keys {
			item := n.Items[i]
			pattern, err := regexp.Compile(item.Word("patterns." + key.Text))
			if err != nil {
				item.Refuse("patterns.%s: %w", key.Text, err)
				return
			}
			if pattern.NumSubexp() != 1 {
				item.Refuse(`patterns.%s needs exactly one group, around the number, as in 'loss: (\S+)'`, key.Text)
			}
			p.Patterns[key.Text] = item.Text
		}
	}
}

func (r *setup) readCommand(n *syntax.Node) {
	var template []string
	var places []syntax.Place
	for _, item := range n.Each() {
		words := []string{item.Word("each argument of command")}
		if n.Shape == syntax.Scalar {
			if strings.ContainsAny(n.Text, "\"'`\\|&;<>*()") {
				n.Refuse("command runs without a shell: write it as a list, one argument an item")
			}
			words = strings.Fields(n.Text)
		}
		for _, word := range words {
			template, places = append(template, word), append(places, item.Place)
		}
	}
	if len(template) == 0 || template[0] == "" {
		n.Refuse("command is empty")
		return
	}
	newSettings := r.Sweep.NewOverrides // they can spoil an accepted command
	written := Program{Template: template, Program: r.program.Program}
	for _, finding := range written.Check(r.commandParameters()) {
		if at := places[finding.Word]; finding.Certain {
			at.Accepted = at.Accepted && (r.program.WandBMacrosOnly || !newSettings)
			r.Sweep.RefuseIfNew(at, "%s", finding.Message)
		} else {
			r.Sweep.Notice(at, "%s", finding.Message)
		}
	}
	needsProgram := slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "${program}") })
	if r.program.Program != "" || !needsProgram {
		r.program.Template = template
	}
}

func (r *setup) commandParameters() map[string]Parameter {
	parameters := map[string]Parameter{}
	seen, rows := map[*sweeps.Parameter]bool{}, map[string]int{}
	for _, w := range r.Sweep.Rows {
		for _, p := range w.Parameters {
			if rows[p.Name]++; !seen[p] {
				seen[p], parameters[p.Name] = true, Parameter{Values: append(parameters[p.Name].Values, p.Values...)}
			}
		}
	}
	for name, p := range parameters {
		if slices.Contains(r.Sweep.Conditional, name) {
			p.Lacking = "a trial that does not meet its `when`"
			parameters[name] = p
		}
		if rows[name] < len(r.Sweep.Rows) {
			lacking := r.Sweep.Rows[slices.IndexFunc(r.Sweep.Rows, func(w *sweeps.Row) bool { return w.Find(name) < 0 })]
			p.Lacking = "the row at " + lacking.At.String()
			parameters[name] = p
		}
	}
	return parameters
}

func (r *setup) readFolders(top map[string]*syntax.Node) {
	p := r.program
	p.Workdir = r.Sweep.Source.Workdir
	if n := top["workdir"]; n != nil {
		written := n.Word("workdir")
		if p.Workdir = n.Path(written); !filepath.IsAbs(written) && !syntax.AtHome(written) {
			p.Workdir = r.relative(p.Workdir)
		}
	}
	for _, item := range top["shared"].Each() {
		path := item.Word("each path of shared")
		if path == "" || item.Null() || strings.Contains(path, "${") {
			item.Refuse("shared takes the paths that all trials have in common, not %s", item.Shown())
		}
		if syntax.AtHome(path) {
			path = item.Path(path) + path[len(strings.TrimSuffix(path, "/")):]
		}
		p.Shared = append(p.Shared, path)
	}
}
