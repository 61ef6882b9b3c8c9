package command

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ablate/internal/spelling"
)

// Parameter is what Check needs to know of one.
type Parameter struct {
	Values  []any  // those that are listed; a range has only numbers
	Lacking string // a row that does not have it, if any
}

// Finding is something wrong with a word of the template.
type Finding struct {
	Word    int
	Message string
	Certain bool // otherwise the word may be meant as it is
}

var (
	anyMacro = regexp.MustCompile(`\$\{([^{}]*)\}`)
	// OmegaConf expands ${…} in Hydra's key=value, and in the --dotted.key=value of Lightning's command line.
	override = regexp.MustCompile(`^(?:[+~]*([a-z_][\w./@-]*)|--(\w+\.[\w.]+))=`)
)

// Check finds the macros that nothing will expand, and those that cannot be expanded for every trial.
func (p *Program) Check(parameters map[string]Parameter) (findings []Finding) {
	scripts := p.scripts()
	for i, word := range p.Template {
		add := func(certain bool, format string, args ...any) {
			findings = append(findings, Finding{i, fmt.Sprintf(format, args...), certain})
		}
		key := ""
		if found := override.FindStringSubmatch(word); found != nil {
			key = found[1] + found[2]
		}
		for _, found := range anyMacro.FindAllStringSubmatch(word, -1) {
			macro, name := found[0], found[1]
			_, isParameter := parameters[name]
			kind, rest, hasKind := strings.Cut(name, ":")
			_, meansParameter := spelling.Match(kind, []string{"param", "params", "parm", "parameter", "parameters"})
			switch {
			case kind == "param" && hasKind:
				if err := p.checkParameter(i, scripts[i], rest, parameters); err != nil {
					add(true, "%v", err)
				}
			case innerMacro.MatchString(macro), macro == word && slices.Contains(macros, macro):
			case slices.Contains(macros, macro):
				add(false, "%s is expanded only as an argument of its own, not inside one", macro)
			case hasKind && meansParameter:
				add(true, "unknown macro %q; did you mean ${param:%s}?", macro, rest)
			case scripts[i]:
				if isParameter && !assigns(word, name) {
					add(false, "%s is left to the script, which does not set it; the parameter is written ${param:%s}", macro, name)
				}
			case key != "" && key != name:
			case isParameter:
				add(true, "nothing will expand %s; the parameter is written ${param:%s}", macro, name)
			case macro == word:
				add(true, "unknown macro %q%s", macro, macroHint(macro))
			case !hasKind:
				add(false, "%s is passed on as it is%s", macro, macroHint(macro))
			}
		}
	}
	return findings
}

func macroHint(macro string) string {
	if hint := spelling.Hint(macro, macros); hint != "" && macro != strings.ToUpper(macro) {
		return hint
	}
	return "; a parameter is written ${param:NAME}, and an environment variable ${envvar:NAME}"
}

func (p *Program) checkParameter(word int, inScript bool, name string, parameters map[string]Parameter) error {
	parameter, known := parameters[name]
	switch {
	case name == "seed" && (!known || parameter.Lacking != ""): // every trial has one
	case !known:
		return fmt.Errorf("${param:%s}: the sweep has no such parameter%s", name, spelling.Hint(name, slices.Sorted(maps.Keys(parameters))))
	case parameter.Lacking != "" && p.optional(word) == 0:
		return fmt.Errorf("${param:%s}: %s has no %[1]s. Give it a value under `parameters:`, or write --%[1]s=${param:%[1]s}, which such a row leaves out",
			name, parameter.Lacking)
	}
	for _, value := range parameter.Values {
		if err := checkInScript(name, value); inScript && err != nil {
			return err
		}
	}
	return nil
}
