// Package python holds the modules that a trial's Python loads at its start.
package python

import (
	"embed"
	"io/fs"
)

//go:embed *.py ablate_capture/*.py
var files embed.FS

// Modules gives the content of each file, by its path from the folder that goes on PYTHONPATH.
func Modules() map[string][]byte {
	modules := map[string][]byte{}
	_ = fs.WalkDir(files, ".", func(path string, e fs.DirEntry, _ error) (err error) { // embedded files can be read
		if !e.IsDir() {
			modules[path], err = files.ReadFile(path)
		}
		return err
	})
	return modules
}
