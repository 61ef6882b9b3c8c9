package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ablate/internal/home"
	"ablate/internal/join"
	"ablate/internal/usage"
	"ablate/internal/wait"
	"ablate/results/tabular"
)

func init() {
	cmd := &cobra.Command{
		Use:   "invite",
		Short: "Print a code by which another machine joins",
		Long: `Print a code for --join, on the machine of a coordinator that was started with --open. A worker's code only
runs trials. One from --submit also submits, steers and reads, and so can run any command on the workers.
A code serves any number of machines, and outlives restarts, until it is revoked.`,
		Example: `  ablate invite
  ablate invite --submit --expires 720h
  ablate invite --address gateway.lab:17233      # through a forwarded port
  ablate invite --list
  ablate invite --revoke 3f9a77c1d2`,
		Args: cobra.NoArgs,
	}
	flags, format := cmd.Flags(), formatFlag(cmd)
	submit := flags.Bool("submit", false, "for someone who may submit, steer and read")
	addresses := flags.StringSlice("address", nil, "others reach the coordinator at this `HOST:PORT` (default: this machine's addresses)")
	var lifetime time.Duration
	flags.Var((*interval)(&lifetime), "expires", "end the code after this `time`")
	list := flags.Bool("list", false, "list the codes that are valid, by their ids")
	revoke := flags.String("revoke", "", "end this `CODE`, or the one with this id")
	cmd.MarkFlagsMutuallyExclusive("submit", "list", "revoke")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, err := findHome()
		switch {
		case err != nil:
			return err
		case *list:
			return listInvitations(cmd, h, *format)
		case flags.Changed("revoke"):
			if code, err := join.Parse(*revoke); err == nil {
				*revoke = code.ID()
			}
			return join.Revoke(h, *revoke)
		}
		for _, address := range *addresses {
			if err := join.CheckAddress(address, true); err != nil {
				return err
			}
		}
		if len(*addresses) == 0 {
			*addresses, err = openAddresses(cmd, h)
		} else {
			err = h.Create(cmd.ErrOrStderr())
		}
		if err != nil {
			return err
		}
		code, err := join.Invite(h, map[bool]join.Role{false: join.Worker, true: join.Submitter}[*submit], *addresses, lifetime)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Code %s, for %s. Keep it as you would a password.\n", code.ID(), strings.Join(*addresses, ", "))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), code.Text())
		return err
	}
	root.AddCommand(cmd)
}

// openAddresses waits a moment, for a coordinator that has only just been started.
func openAddresses(cmd *cobra.Command, h home.Home) ([]string, error) {
	for deadline := time.Now().Add(3 * time.Second); ; {
		owner, running, err := h.Owner()
		late := time.Now().After(deadline) || !wait.Sleep(cmd.Context(), 20*time.Millisecond, nil)
		switch {
		case err != nil:
			return nil, err
		case owner.Open && !owner.Local():
			return nil, usage.Errorf("the coordinator's host is %s: invite there, or give --address", owner.Host)
		case owner.Open && (running && owner.Ready || late):
			return join.Addresses(owner.Door), nil
		case late:
			return nil, usage.Errorf("no coordinator of %s is open to other machines; start one with `ablate serve --open 0.0.0.0:7233`, or add --open to `run`", h)
		}
	}
}

func listInvitations(cmd *cobra.Command, h home.Home, format tabular.Format) error {
	invitations, err := join.Invitations(h)
	if err != nil {
		return err
	}
	list := tabular.Table{Keys: 1, Columns: tabular.Columns("id", "role", "addresses", "created", "expires")}
	for _, i := range invitations {
		var expires any
		if !i.Expires.IsZero() {
			expires = i.Expires.Format(time.RFC3339)
		}
		list.Add(i.ID, string(i.Role), strings.Join(i.Addresses, " "), i.Created.Format(time.RFC3339), expires)
	}
	return list.Write(cmd.OutOrStdout(), format)
}
