package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/internal/usage"
	"ablate/trainer/media"
)

// shareStdout takes "-" for standard output. If the file goes there, what cmd would print goes to stderr.
func shareStdout(cmd *cobra.Command, path *string) {
	if *path == "-" {
		*path = "/dev/stdout"
	}
	if descriptor, ok := durable.Descriptor(*path); ok && descriptor == syscall.Stdout {
		cmd.SetOut(cmd.ErrOrStderr())
	}
}

// prepareOutput refuses, before any work is done, a file that cannot be made, that would replace
// an input, or whose name promises a picture or sound of another format than extension's.
func prepareOutput(cmd *cobra.Command, flag *string, extension string, inputs ...string) error {
	shareStdout(cmd, flag)
	path := *flag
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
