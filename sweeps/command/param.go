package command

import (
	"fmt"
	"regexp"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
)

var (
	// wholeValue matches a parameter that is a whole argument, or all that follows an option's =.
	wholeValue = regexp.MustCompile(`^(?:([^\s=${}]+)=)?\$\{param:([^{}]+)\}$`)
	// plainValue matches what no shell or interpreter can take for more than one word, in quotes or out.
	plainValue = regexp.MustCompile(`^[\pL\pN_.,:/@%+-]+$`)
)

// wholeParameter takes ${param:NAME} or OPTION=${param:NAME} apart. For any other word the name is empty.
func wholeParameter(word string) (option, name string) {
	if found := wholeValue.FindStringSubmatch(word); found != nil {
		return found[1], found[2]
	}
	return "", ""
}

// names reports whether an option such as --batch-size is called after a parameter.
func names(option, parameter string) bool {
	_, same := spelling.Match(strings.TrimLeft(option, "+"), []string{parameter})
	return same
}

// optionBefore is the option whose value a word may be, or "".
func (p *Program) optionBefore(word int) string {
	if word == 0 {
		return ""
	}
	before := p.Template[word-1]
	if !strings.HasPrefix(before, "-") || before == "--" || strings.Contains(before, "=") {
		return ""
	}
	return before
}

// optional is the number of words, up to this one, that a trial without its parameter leaves out.
// It is 0 if leaving any out could change what the others mean.
func (p *Program) optional(word int) int {
	switch option, name := wholeParameter(p.Template[word]); {
	case option != "":
		return 1
	case name != "" && names(p.optionBefore(word), name):
		return 2
	}
	return 0
}

// places reports whether the template passes a parameter itself, so that ${args} must not pass it again.
// Its use in another option, as in --run-name ${param:model}, does not count: the program would lose it unnoticed.
func (p *Program) places(parameter literal.Entry) bool {
	_, isList := parameter.Value.([]any)
	for i, word := range p.Template {
		option, name := wholeParameter(word)
		before := p.optionBefore(i)
		if name == parameter.Key && (names(option, name) || option == "" && (isList || before == "" || names(before, name))) {
			return !p.WandBMacrosOnly
		}
	}
	return false
}

func checkInScript(name string, value any) error {
	if text := literal.Python(value); !plainValue.MatchString(text) {
		return fmt.Errorf(`${param:%s} is inside a script, which would read its value %.80q as code. `+
			`Pass it as an argument: [sh, -c, 'train "$@"', sh, "${param:%[1]s}"]`, name, text)
	}
	return nil
}
