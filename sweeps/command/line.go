package command

import (
	"regexp"
	"strings"
)

// WithoutEnv drops a leading env that would only search PATH, and hide why that failed.
func WithoutEnv(argv []string) []string {
	if len(argv) > 1 && argv[0] == "/usr/bin/env" && !strings.HasPrefix(argv[1], "-") && !strings.Contains(argv[1], "=") {
		return argv[1:]
	}
	return argv
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Line is a trial's command line as it is recorded: quoted for a shell, and without the values of environment variables.
func (p *Program) Line(t Trial) string {
	t.JSONFile = "${args_json_file}"
	argv, _ := p.Argv(t, func(name string) (string, bool) { return "${envvar:" + name + "}", true }) // the attempt reports what is wrong
	argv = WithoutEnv(argv)
	for i, word := range argv {
		if !plainWord.MatchString(word) {
			argv[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(argv, " ")
}
