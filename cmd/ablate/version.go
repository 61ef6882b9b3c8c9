package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ablate/results/store"
	"ablate/trainer/params"
)

// release is the first heading of CHANGELOG.md.
const release = "0.3.0"

func init() {
	root.Version = fmt.Sprintf("%s (%s%s %s/%s; trainer version %d, results.db format %d)",
		release, commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH, params.Version, store.Version)
	root.SetVersionTemplate("ablate {{.Version}}\n")
	root.InitDefaultVersionFlag() // or cobra takes the word after it for its value
	root.AddCommand(&cobra.Command{Use: "version", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "ablate", root.Version)
		return err
	}})
}

// commit is empty unless the binary was built in a repository.
func commit() (text string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			text = fmt.Sprintf("commit %.12s, ", setting.Value) + text
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			text += "modified, "
		}
	}
	return text
}
