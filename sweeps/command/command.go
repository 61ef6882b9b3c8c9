// Package command turns a trial's parameters into the arguments of a user's program,
// by the macros of the Weights & Biases sweep file.
package command

import (
	"fmt"
	"regexp"
	"slices"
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
	File     string            // the sweep file's name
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
	"${env}", "${interpreter}", "${program}", "${args}", "${args_no_hyphens}", "${args_no_equals}",
	"${args_no_boolean_flags}", "${args_append_hydra}", "${args_override_hydra}", "${args_json}", "${args_json_file}",
}

var (
	wholeMacro = regexp.MustCompile(`^\$\{[^{}]*\}$`)
	// The macros that may be part of an argument. None holds a parameter's value, so none can pass one to a shell.
	innerMacro = regexp.MustCompile(`\$\{(envvar:[^{}]+|args_json_file|program)\}`)
)

// CheckWord refuses an argument of a template that looks like a macro and is none.
// The warning is about a macro that will be passed on as it is.
func CheckWord(word string) (warning string, err error) {
	if slices.Contains(macros, word) {
		return "", nil
	}
	if wholeMacro.MatchString(word) && !innerMacro.MatchString(word) {
		hint := spelling.Hint(word, macros)
		if hint == "" {
			hint = "; an environment variable is written ${envvar:NAME}"
		}
		return "", fmt.Errorf("unknown macro %q%s", word, hint)
	}
	for _, macro := range macros {
		if strings.Contains(word, macro) && !innerMacro.MatchString(macro) {
			return macro + " is expanded only as an argument of its own, not inside one", nil
		}
	}
	return "", nil
}

// Trial is what the macros of a command line stand for.
type Trial struct {
	ID       string
	Seed     int64
	Params   []byte // a JSON object
	JSONFile string // holds the same
}

// Argv is a trial's command line.
func (p *Program) Argv(t Trial, lookupEnv func(string) (string, bool)) ([]string, error) {
	var values literal.Map
	if err := values.UnmarshalJSON(t.Params); err != nil {
		return nil, fmt.Errorf("reading the trial's parameters: %w", err)
	}
	var argv []string
	var err error
	inner := func(macro string) string {
		switch macro {
		case "${program}":
			return p.Program
		case "${args_json_file}":
			return t.JSONFile
		}
		name := strings.TrimSuffix(strings.TrimPrefix(macro, "${envvar:"), "}")
		value, ok := lookupEnv(name)
		if !ok {
			err = fmt.Errorf("the command has %s, and %s is not set in the worker's environment", macro, name)
		}
		return value
	}
	for _, word := range p.Template {
		switch spell := spellings[word]; {
		case spell != nil:
			for _, entry := range p.flatten("", values) {
				argv = append(argv, spell(entry.Key, entry.Value)...)
			}
		case word == "${env}":
			argv = append(argv, "/usr/bin/env")
		case word == "${interpreter}":
			argv = append(argv, "python")
		case word == "${args_json}":
			argv = append(argv, string(t.Params))
		default:
			argv = append(argv, innerMacro.ReplaceAllStringFunc(word, inner))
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
