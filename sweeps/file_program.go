package sweeps

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ablate/sweeps/command"
)

const defaultRetries = 2

func (r *reader) readProgram() {
	if !r.Command {
		for _, key := range []string{"patterns", "inputs", "workdir", "shared"} {
			if r.top[key] != nil {
				r.places[key].refuse("%s is for a sweep with a program or a command", key)
			}
		}
		return
	}
	p := &command.Program{WandBMacrosOnly: r.source.old != nil && !r.source.NewCommand}
	r.Program = p
	if r.source.Path != "" {
		p.File = filepath.Base(r.source.Path)
	}
	for group := range r.groups {
		p.Groups = append(p.Groups, group)
	}
	slices.Sort(p.Groups)
	if n := r.top["program"]; n != nil {
		p.Program, p.Template = n.word("program"), command.DefaultTemplate()
		if strings.HasPrefix(p.Program, "~/") {
			p.Program = n.path(p.Program)
		}
	}
	if n := r.top["command"]; n != nil {
		r.readCommand(n)
	}
	r.readFolders()
	if n := r.top["inputs"]; n != nil {
		for _, item := range n.each() {
			if _, err := path.Match(item.word("inputs"), ""); err != nil {
				item.refuse("inputs: %s is not a valid glob", item.shown())
			}
			p.Inputs = append(p.Inputs, item.text)
		}
	}
	if n := r.top["patterns"]; n != nil {
		n.mustMap("patterns")
		p.Patterns = map[string]string{}
		for i, key := range n.keys {
			item := n.items[i]
			pattern, err := regexp.Compile(item.word("patterns." + key.text))
			if err != nil {
				item.refuse("patterns.%s: %w", key.text, err)
			}
			if pattern.NumSubexp() != 1 {
				item.refuse(`patterns.%s needs exactly one group, around the number, as in 'loss: (\S+)'`, key.text)
			}
			p.Patterns[key.text] = item.text
		}
	}
}

func (r *reader) readCommand(n *node) {
	var template []string
	var places []place
	for _, item := range n.each() {
		words := []string{item.word("each argument of command")}
		if n.shape == scalar {
			if strings.ContainsAny(n.text, "\"'`\\|&;<>*()") {
				n.refuse("command runs without a shell: write it as a list, one argument an item")
			}
			words = strings.Fields(n.text)
		}
		for _, word := range words {
			template, places = append(template, word), append(places, item.place)
		}
	}
	if len(template) == 0 || template[0] == "" {
		n.refuse("command is empty")
	}
	newSettings := slices.ContainsFunc(r.overrides, func(s setting) bool { return !s.kept }) // they can spoil an accepted command
	written := command.Program{Template: template, Program: r.Program.Program}
	for _, finding := range written.Check(r.commandParameters()) {
		if at := places[finding.Word]; finding.Certain {
			at.accepted = at.accepted && (r.Program.WandBMacrosOnly || !newSettings)
			r.object(at, "%s", finding.Message)
		} else {
			r.notice(at, "%s", finding.Message)
		}
	}
	needsProgram := slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "${program}") })
	if r.Program.Program != "" || !needsProgram {
		r.Program.Template = template
	}
}

func (r *reader) commandParameters() map[string]command.Parameter {
	parameters := map[string]command.Parameter{}
	seen, rows := map[*parameter]bool{}, map[string]int{}
	for _, w := range r.rows {
		for _, p := range w.parameters {
			if rows[p.name]++; !seen[p] {
				seen[p], parameters[p.name] = true, command.Parameter{Values: append(parameters[p.name].Values, p.values...)}
			}
		}
	}
	for name, p := range parameters {
		if rows[name] < len(r.rows) {
			lacking := r.rows[slices.IndexFunc(r.rows, func(w *row) bool { return w.find(name) < 0 })]
			p.Lacking = "the row at " + lacking.at.String()
			parameters[name] = p
		}
	}
	return parameters
}

func (r *reader) readLimits() {
	r.Retries = defaultRetries
	if n := r.top["retries"]; n != nil {
		r.Retries = int(n.integer("retries", 0, 1000))
	}
	if n := r.top["timeout"]; n != nil {
		var ok bool
		if r.Timeout, ok = parseDuration(n.word("timeout")); !ok {
			n.refuse("timeout must be a time such as 90s, 45m, 2h30m, 3d or 1:30:00, not %s", n.shown())
		}
	}
	if n := r.top["gpu_only"]; n != nil {
		r.GPUOnly = n.flag("gpu_only")
	}
	if n := r.top["gpus"]; n != nil {
		if r.GPUs = int(n.integer("gpus", 0, 1024)); r.GPUs > 1 && !r.Command {
			n.refuse("the built-in trainer uses one GPU a trial")
		}
		r.GPUOnly = r.GPUOnly || r.GPUs > 0
	}
}

var (
	clockForm    = regexp.MustCompile(`^(\d+):(\d\d):(\d\d)$`)
	durationPart = regexp.MustCompile(`^\s*([0-9.]+(?:e[0-9]+)?)\s*([a-z]*)`)
)

// parseDuration takes a number without a unit as seconds.
func parseDuration(text string) (time.Duration, bool) {
	units := map[string]float64{
		"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
		"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
	}
	text = clockForm.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "${1}h${2}m${3}s")
	if floatForm.MatchString(text) {
		text += "s"
	}
	seconds := 0.0
	for text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(part[1], 64)
		unit := units[part[2]]
		if unit == 0 {
			unit = units[strings.TrimSuffix(part[2], "s")]
		}
		if err != nil || unit == 0 {
			return 0, false
		}
		seconds, text = seconds+count*unit, text[len(part[0]):]
	}
	return time.Duration(seconds * float64(time.Second)), seconds < 1e9
}
