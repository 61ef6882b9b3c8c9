package sweeps

import (
	"embed"
	"strings"
)

//go:embed builtin/*.yaml
var builtins embed.FS

// Builtins names the sweeps that come with ablate.
func Builtins() (names []string) {
	files, _ := builtins.ReadDir("builtin") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// Builtin is the sweep file of a built-in sweep.
func Builtin(name string) (text string, ok bool) {
	content, err := builtins.ReadFile("builtin/" + name + ".yaml")
	return string(content), err == nil
}
