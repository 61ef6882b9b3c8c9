package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ablate/internal/planning"
	"ablate/results"
	"ablate/results/table"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

func init() {
	cmd := &cobra.Command{
		Use:   "table SWEEP...",
		Short: "Print a sweep's results",
		Long: `Print a row for each configuration: the parameters that vary, and each metric's mean and
standard deviation over the seeds that are done. It works while the sweep runs.
The sweep file's "table" holds defaults for these flags. With several sweeps, "sweep" is a parameter.`,
		Example: `  ablate table quickstart
  ablate table ablation --format latex > table1.tex
  ablate table quickstart --rows embedding --cols container
  ablate table curricula --baseline curriculum=none --at best
  ablate table quickstart --where 'beta>=0.75' --columns 'wav/*' --sort wav/psnr --top 3
  ablate table study --cols dataset --columns 'test/*' --at best --percent test/acc --format latex
  ablate table last-week this-week --cols sweep --baseline last-week`,
		Args: cobra.MinimumNArgs(1),
	}
	format, view := formatFlag(cmd), viewFlags(cmd)
	options := tableFlags(cmd)
	flags := cmd.Flags()
	flags.IntVar(&options.Top, "top", 0, "keep the first `N` rows")
	flags.StringSliceVar(&options.Rows, "rows", nil, "make a row for each value of these `PARAMETERS`, averaging over the others")
	flags.StringSliceVar(&options.Cols, "cols", nil, "make a column for each value of these `PARAMETERS`")
	flags.BoolVar(&options.EachSeed, "each-seed", false, "give each seed a row of its own")
	flags.StringVar(&options.Baseline, "baseline", "", "add differences from the row with this `LABEL`, trial id or settings, paired by seed")
	flags.StringVar(&options.Delta, "delta", "", "show a difference as `STYLE`: interval, mean, or only its marks of significance")
	flags.StringSliceVar(&options.Percent, "percent", nil, "show these `METRICS` times 100")
	flags.StringSliceVar(&options.Order, "order", nil, "put these `ROWS` first, named by label or value")
	flags.StringVar(&options.Caption, "caption", "", "head the table with this `TEXT`")
	flags.StringVar(&options.Label, "label", "", "give the table this `KEY` for LaTeX's \\ref")
	flags.StringVar(&options.Width, "width", "", "span one or two `COLUMNS` of a LaTeX page")
	options.Headings = map[string]string{}
	flags.Func("heading", "print a metric, parameter, value or label otherwise: `NAME=TEXT` (repeatable)", func(text string) error {
		i := strings.LastIndex(text, "=")
		if i < 1 {
			return errors.New("write NAME=TEXT")
		}
		options.Headings[text[:i]] = text[i+1:]
		return nil
	})
	flags.Func("group", "gather rows under a title: `TITLE=ROW,ROW` (repeatable)", func(text string) error {
		title, rows, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("write TITLE=ROW,ROW")
		}
		options.Groups = append(options.Groups, sweeps.RowGroup{Title: title, Rows: strings.Split(rows, ",")})
		return nil
	})
	plain := plainFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withLayout(cmd, args, view, *plain, func(s *results.Set) error {
			g, err := table.Build(s, options.Or(s), *format)
			if err != nil {
				return err
			}
			planning.Notify(cmd.ErrOrStderr(), g.Comments...)
			return g.Write(cmd.OutOrStdout(), *format)
		})
	}
	root.AddCommand(cmd)
}

func plainFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("plain", false, `pass over the sweep file's "table"`)
}

// withLayout is withSweeps under the first sweep's `table`, which fills what the flags leave open.
func withLayout(cmd *cobra.Command, args []string, view *results.View, plain bool, use func(*results.Set) error) error {
	return withSweeps(cmd, args, nil, func(s *results.Set) (err error) {
		if plain {
			s.About.Table = sweeps.Table{}
		} else if s.About.Table, err = file.TableOf(args[0], s.About.Table); err != nil {
			return err
		}
		if err := s.Apply(cmd.Context(), table.ViewOr(*view, s.About.Table)); err != nil {
			return err
		}
		return use(s)
	})
}

// tableFlags gives cmd the flags that table and trials share.
func tableFlags(cmd *cobra.Command) *table.Options {
	var options table.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Columns, "columns", nil, "show these parameters and metrics; in a metric's `NAME`, * is any text")
	flags.StringSliceVar(&options.Sort, "sort", nil, "sort by these `NAMES`: a metric's best first, or as NAME:asc or NAME:desc says")
	flags.BoolVar(&options.Provenance, "provenance", false, "add version, code, commit, data, device, host, attempts and time")
	flags.IntVar(&options.Digits, "digits", 0, "show `N` significant digits (CSV and JSON always have all)")
	return &options
}
