package command

import (
	"path"
	"regexp"
	"strings"
)

var (
	shell       = regexp.MustCompile(`^((ba|da|z|k|mk|a|c|tc|fi)?sh|\$\{envvar:SHELL\})$`)
	interpreter = regexp.MustCompile(`^(python[\d.]*|\$\{interpreter\}|perl|ruby|node|julia|R|Rscript)$`)
	shellCode   = regexp.MustCompile(`^(-[a-zA-Z]*c[a-zA-Z]*|--command)$`)
	otherCode   = regexp.MustCompile(`^(-[a-zA-Z]*[ceE]|--eval)$`)
	takesValue  = regexp.MustCompile(`^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$`) // as in bash -o pipefail
)

// scripts marks the words of the template that something will read as code, such as the one after sh -c.
func (p *Program) scripts() []bool {
	words := p.Template
	script := make([]bool, len(words))
	for i, word := range words {
		switch name := path.Base(strings.ReplaceAll(word, "${program}", p.Program)); {
		case name == "ssh": // it joins its arguments for the shell at the other end
			for j := i + 1; j < len(words); j++ {
				script[j] = true
			}
		case strings.HasPrefix(word, "--wrap="), i > 0 && words[i-1] == "--wrap": // sbatch
			script[i] = true
		case name == "su" || name == "flock" || name == "script":
			for j := i + 2; j < len(words); j++ {
				script[j] = script[j] || shellCode.MatchString(words[j-1])
			}
		case shell.MatchString(name):
			markCode(words[i+1:], script[i+1:], shellCode, takesValue.MatchString)
		case interpreter.MatchString(name):
			markCode(words[i+1:], script[i+1:], otherCode, func(option string) bool { return option == "-W" || option == "-X" })
		}
	}
	return script
}

// markCode marks the first word that is no option, if one of the options makes it code.
func markCode(words []string, script []bool, code *regexp.Regexp, takesValue func(string) bool) {
	isCode := false
	for i := 0; i < len(words); i++ {
		if strings.IndexAny(words[i], "-+") != 0 || strings.ContainsAny(words[i], " \n") {
			script[i] = script[i] || isCode
			return
		}
		if isCode = isCode || code.MatchString(words[i]); takesValue(words[i]) {
			i++
		}
	}
}

// assigns reports whether a shell script has a variable of that name of its own.
func assigns(script, name string) bool {
	script = strings.NewReplacer(name+"=${"+name+"}", "", name+`="${`+name+`}"`, "").Replace(script)
	name = regexp.QuoteMeta(name)
	found, _ := regexp.MatchString(`(^|[;&|({\n]|\b(export|local|do|then|else)\s)\s*`+name+`=|\b(for|read( -\w+)*)\s+`+name+`\b`, script)
	return found
}
