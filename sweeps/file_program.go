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
		for _, key := range []string{"patterns", "inputs"} {
			if r.top[key] != nil {
				r.places[key].refuse("%s is for a sweep with a program or a command", key)
			}
		}
		return
	}
	p := &command.Program{}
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
	for _, item := range n.each() {
		words := []string{item.word("each argument of command")}
		if n.shape == scalar {
			if strings.ContainsAny(n.text, "\"'`\\|&;<>*()") {
				n.refuse("command runs without a shell: write it as a list, one argument an item")
			}
			words = strings.Fields(n.text)
		}
		for _, word := range words {
			warning, err := command.CheckWord(word)
			if err != nil {
				item.refuse("%w", err)
			}
			if warning != "" {
				r.notice(item.place, "%s", warning)
			}
		}
		template = append(template, words...)
	}
	if len(template) == 0 || template[0] == "" {
		n.refuse("command is empty")
	}
	needsProgram := slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "${program}") })
	if r.Program.Program != "" || !needsProgram {
		r.Program.Template = template
	}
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
