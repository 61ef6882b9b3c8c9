// Typecheck checks this module's source for another system, without compiling its dependencies or needing a C compiler for it.
// What comes from C goes unchecked.
//
//	typecheck GOOS GOARCH
package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type source struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	DepOnly           bool
}

var checked = map[string]*types.Package{"unsafe": types.Unsafe}

func (s source) Import(path string) (*types.Package, error) {
	if vendored, ok := s.ImportMap[path]; ok {
		path = vendored
	}
	return checked[path], nil
}

func main() {
	log.SetFlags(0)
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=1", "GOOS="+os.Args[1], "GOARCH="+os.Args[2]), os.Stderr
	listed, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	positions, status := token.NewFileSet(), 0
	for packages := json.NewDecoder(bytes.NewReader(listed)); packages.More(); { // each after those that it imports
		var s source
		if err := packages.Decode(&s); err != nil {
			log.Fatal(err)
		}
		if checked[s.ImportPath] != nil {
			continue
		}
		var files []*ast.File
		for _, name := range append(s.GoFiles, s.CgoFiles...) {
			file, err := parser.ParseFile(positions, filepath.Join(s.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				log.Fatal(err)
			}
			files = append(files, file)
		}
		config := types.Config{
			Importer: s, FakeImportC: true, IgnoreFuncBodies: s.DepOnly, Sizes: types.SizesFor("gc", os.Args[2]),
			Error: func(err error) {
				if !s.DepOnly && !strings.Contains(err.Error(), "invalid type") { // which is what C's types are here
					log.Print(err)
					status = 1
				}
			},
		}
		checked[s.ImportPath], _ = config.Check(s.ImportPath, positions, files, nil)
	}
	os.Exit(status)
}
