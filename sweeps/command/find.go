package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	scriptFile     = regexp.MustCompile(`^[^-][^=$]*\.(py|sh|bash|zsh|R|r|jl|js|pl|rb|lua|ipynb)$`)
	changesFolders = regexp.MustCompile(`\b(cd|pushd)\s|--(chdir|cwd|directory)\b`)
)

// FindIn gives the first of the folders from which the command finds the file or module that it runs.
func (p *Program) FindIn(folders []string) (string, bool) {
	var words []string
	for i, isScript := range p.scripts() {
		switch word := strings.ReplaceAll(p.Template[i], "${program}", p.Program); {
		case isScript:
			words = append(words, strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t\n;&|\"'", r) })...)
		case word != "${env}":
			words = append(words, word)
		}
	}
	for i, word := range words {
		files := []string{word}
		switch {
		case changesFolders.MatchString(word + " "), filepath.IsAbs(word) && scriptFile.MatchString(word):
			return "", false
		case i > 0 && (words[i-1] == "-m" || words[i-1] == "--module"):
			module := strings.ReplaceAll(word, ".", "/")
			files = []string{module + ".py", module + "/__main__.py"}
		case filepath.IsAbs(word), word != p.Program && !scriptFile.MatchString(word) && (i > 0 || !strings.Contains(word, "/")):
			continue
		}
		for _, folder := range folders {
			if slices.ContainsFunc(files, func(file string) bool {
				info, err := os.Stat(filepath.Join(folder, file))
				return err == nil && !info.IsDir()
			}) {
				return folder, true
			}
		}
	}
	return "", false
}
