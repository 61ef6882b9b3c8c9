package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ablate/internal/trained"
	"ablate/internal/usage"
	"ablate/trainer/media"
)

const modelHelp = "MODEL is a trial's id, a unique prefix of one, or a safetensors file from export."

// addBestFlag gives cmd the --best flag, and returns a function that makes the finder which its flags describe.
func addBestFlag(cmd *cobra.Command) func() (trained.Finder, error) {
	best := cmd.Flags().Bool("best", false, "take the trial's checkpoint of the lowest val/loss, not its newest")
	return func() (trained.Finder, error) {
		h, err := findHome()
		return trained.Finder{Home: h, Best: *best, Notices: cmd.ErrOrStderr()}, err
	}
}

// runWithModel makes cmd open its first argument as a model, and then call run.
func runWithModel(cmd *cobra.Command, run func(finder trained.Finder, m *trained.Model, args []string) error) {
	newFinder, set := addBestFlag(cmd), addSetFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		finder, err := newFinder()
		if err != nil {
			return err
		}
		finder.Set = *set
		m, err := finder.Open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer m.Close()
		return run(finder, m, args)
	}
}

// checkOutput refuses, before any work is done, a file that cannot be made, that would replace
// an input, or whose name promises a picture or sound of another format than extension's.
func checkOutput(path, extension string, inputs ...string) error {
	if media.KindOfName(path) != media.Unrelated && !strings.EqualFold(filepath.Ext(path), extension) {
		return usage.Errorf("cannot write %s: the output is always a %s file, so name it that", path, extension)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return usage.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	output, err := os.Stat(path)
	if path == "" || err == nil && output.IsDir() {
		return usage.Errorf("cannot write %q: give the name of a file", path)
	}
	for _, name := range inputs {
		if input, _ := os.Stat(name); err == nil && input != nil && os.SameFile(input, output) {
			return usage.Errorf("writing %s would destroy an input: choose another name", path)
		}
	}
	return nil
}
