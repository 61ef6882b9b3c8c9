// Package command turns a trial's parameters into the arguments of a user's program,
// by the macros of the Weights & Biases sweep file.
package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
)

// Program is what a sweep runs in place of the built-in trainer.
type Program struct {
	Template []string          // the sweep file's command, macros unexpanded
	Program  string            // the value of ${program}
	Groups   []string          // the dotted names under which parameters are nested, unlike values that are mappings
	Patterns map[string]string // by metric, a regular expression whose one group is its value; "step" gives the step
	Inputs   []string          // globs that replace git's list of files in the code's fingerprint
	Workdir  string            // where the program starts: relative to the sweep file's folder, or absolute
	Shared   []string          // the paths that all trials write to in common, as written: relative to Workdir, or absolute
	Setup    []string          `json:",omitempty"` // shell commands that prepare a worker
	File     string            // the sweep file's name

	// WandBMacrosOnly is for a command that 0.2.0 stored, in which a ${seed} is Hydra's or a shell's.
	WandBMacrosOnly bool `json:",omitempty"`
}

// DefaultTemplate is the command of a sweep that names only its program.
func DefaultTemplate() []string {
	return []string{"${env}", "${interpreter}", "${program}", "${args}"}
}

// spellings gives the arguments of one parameter, for each macro that stands for all parameters.
var spellings = map[string]func(name string, value any) []string{
	"${args}":                prefixed("--"),
	"${args_no_hyphens}":     prefixed(""),
	"${args_append_hydra}":   prefixed("+"),
	"${args_override_hydra}": prefixed("++"),
	"${args_no_equals}": func(name string, value any) []string {
		return []string{"--" + name, literal.Python(value)}
	},
	"${args_no_boolean_flags}": func(name string, value any) []string {
		switch on, isFlag := value.(bool); {
		case !isFlag:
			return prefixed("--")(name, value)
		case on:
			return []string{"--" + name}
		}
		return nil
	},
}

func prefixed(prefix string) func(string, any) []string {
	return func(name string, value any) []string { return []string{prefix + name + "=" + literal.Python(value)} }
}

var macros = []string{
	"${env}", "${interpreter}", "${program}", "${args}", "${args_no_hyphens}", "${args_no_equals}", "${args_no_boolean_flags}",
	"${args_append_hydra}", "${args_override_hydra}", "${args_json}", "${args_json_file}", "${seed}", "${trial}",
}

// innerMacro matches the macros that may be part of an argument.
var innerMacro = regexp.MustCompile(`\$\{(envvar:[^{}]+|param:[^{}]+|args_json_file|program|seed|trial)\}`)

// PassesSeed reports whether the command line differs between the seeds of a configuration, whatever its parameters.
func (p *Program) PassesSeed() bool {
	return slices.ContainsFunc(p.Template, func(word string) bool {
		return slices.ContainsFunc([]string{"${seed}", "${trial}", "${param:seed}", "ABLATE_SEED"}, func(mark string) bool {
			return strings.Contains(word, mark)
		})
	})
}

// Trial is what the macros of a command line stand for.
type Trial struct {
	ID       string
	Seed     int64
	Params   []byte // a JSON object
	JSONFile string // holds the same
}

// Argv is a trial's command line. What a macro stands for is never expanded again.
func (p *Program) Argv(t Trial, lookupEnv func(string) (string, bool)) (argv []string, err error) {
	var nested literal.Map
	if err := nested.UnmarshalJSON(t.Params); err != nil {
		return nil, fmt.Errorf("reading the trial's parameters: %w", err)
	}
	entries, values := p.flatten("", nested), map[string]any{"seed": t.Seed}
	for _, entry := range entries {
		values[entry.Key] = entry.Value
	}
	scripts := p.scripts()
	inner := func(i int, macro string) string {
		kind, name, _ := strings.Cut(macro[2:len(macro)-1], ":")
		switch {
		case kind == "program":
			return p.Program
		case kind == "args_json_file":
			return t.JSONFile
		case kind == "envvar":
			value, ok := lookupEnv(name)
			if !ok {
				err = fmt.Errorf("the command has %s, and %s is not set in the worker's environment", macro, name)
			}
			return value
		case p.WandBMacrosOnly, scripts[i] && name == "" && assigns(p.Template[i], kind):
			return macro
		case kind == "seed":
			return strconv.FormatInt(t.Seed, 10)
		case kind == "trial":
			return t.ID
		case scripts[i]:
			err = cmp.Or(err, checkInScript(name, values[name]))
		}
		return literal.Python(values[name])
	}
	for i, word := range p.Template {
		option, name := wholeParameter(word)
		value, present := values[name]
		list, isList := value.([]any)
		switch spell := spellings[word]; {
		case spell != nil:
			for _, entry := range entries {
				if !p.places(entry) {
					argv = append(argv, spell(entry.Key, entry.Value)...)
				}
			}
		case word == "${env}":
			argv = append(argv, "/usr/bin/env")
		case word == "${interpreter}":
			argv = append(argv, "python")
		case word == "${args_json}":
			argv = append(argv, string(t.Params))
		case !present && p.optional(i) > 0 && !p.WandBMacrosOnly:
			argv = argv[:len(argv)+1-p.optional(i)]
		case isList && option == "" && !scripts[i]:
			for _, item := range list {
				argv = append(argv, literal.Python(item))
			}
		default:
			argv = append(argv, innerMacro.ReplaceAllStringFunc(word, func(macro string) string { return inner(i, macro) }))
		}
	}
	return argv, err
}

func (p *Program) flatten(prefix string, values literal.Map) (flat literal.Map) {
	for _, entry := range values {
		name := prefix + entry.Key
		if group, ok := entry.Value.(literal.Map); ok && slices.Contains(p.Groups, name) {
			flat = append(flat, p.flatten(name+".", group)...)
		} else {
			flat = append(flat, literal.Entry{Key: name, Value: entry.Value})
		}
	}
	return flat
}

// WithoutEnv drops a leading env that would only search PATH, and hide why that failed.
func WithoutEnv(argv []string) []string {
	if len(argv) > 1 && argv[0] == "/usr/bin/env" && !strings.HasPrefix(argv[1], "-") && !strings.Contains(argv[1], "=") {
		return argv[1:]
	}
	return argv
}

// Line is a trial's command line as it is recorded: quoted for a shell, and without the values of environment variables.
func (p *Program) Line(t Trial) string {
	t.JSONFile = "${args_json_file}"
	argv, _ := p.Argv(t, func(name string) (string, bool) { return "${envvar:" + name + "}", true }) // the attempt reports what is wrong
	argv = WithoutEnv(argv)
	for i, word := range argv {
		argv[i] = spelling.ShellWord(word)
	}
	return strings.Join(argv, " ")
}
