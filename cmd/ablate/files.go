package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/files"
	"ablate/internal/progress"
	"ablate/results/tabular"
	"ablate/sweeps/kept"
)

func init() {
	cmd := &cobra.Command{
		Use:   "files TRIAL",
		Short: "List or fetch the files that a trial wrote, and its checkpoints",
		Long: `List the files that a trial wrote, under the relative paths that it used, or copy them into a folder.
Its newest checkpoint is under ` + files.Checkpoint + `/, and its best under ` + files.BestCheckpoint + `/. What it wrote above its working folder is under _parent/.`,
		Example: `  ablate files 3f9a
  ablate files 3f9a -o best-run`,
		Args: cobra.ExactArgs(1),
	}
	output, format := cmd.Flags().StringP("output", "o", "", "copy them into this `DIR`, which must not have other files of those names"), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var found []kept.File
		if err := withAPI(cmd, nil, func(api control.API, _ []string) (err error) {
			if found, err = api.Files(cmd.Context(), args[0]); err == nil && *output != "" {
				err = api.CopyFiles(cmd.Context(), args[0], *output)
			}
			return err
		}); err != nil {
			return err
		}
		if len(found) == 0 {
			cmd.PrintErrln("The trial has no files.")
		}
		list := tabular.Table{Keys: 1, Columns: tabular.Columns("path", "size")}
		for _, file := range found {
			list.Add(filepath.Join(*output, file.Name), tabular.Cell{Value: file.Size, Text: progress.Size(file.Size)})
		}
		if len(found) == 0 && !format.ForPrograms() {
			return nil
		}
		return list.Write(cmd.OutOrStdout(), *format)
	}
	root.AddCommand(cmd)
}
