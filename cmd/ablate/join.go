package main

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"syscall"

	"ablate/internal/join"
	"ablate/internal/usage"
)

var joinFlag string

// joinVariable is taken out of the environment, so that no trial or other child gets it.
var joinVariable = os.Getenv(join.Variable)

func init() {
	_ = os.Unsetenv(join.Variable) // the name is valid
	root.PersistentFlags().StringVar(&joinFlag, "join", "",
		"work for, or talk to, the coordinator that made this `CODE`, or the one in @FILE (default: $"+join.Variable+")")
}

// joinText is the code that was given, if any. --home overrides the variable.
func joinText() (string, error) {
	switch given := root.PersistentFlags().Changed("join"); {
	case given && joinFlag == "":
		return "", usage.Errorf("--join needs a code, from `ablate invite`")
	case given && homeFlag != "":
		return "", usage.Errorf("give --join for another machine's home, or --home for one here, but not both")
	case homeFlag != "":
		return "", nil
	case given && !strings.HasPrefix(joinFlag, "@"):
		hideJoinFlag()
	}
	return cmp.Or(joinFlag, joinVariable), nil
}

// hideJoinFlag starts the process again with the code in its environment, since all users can read its arguments.
func hideJoinFlag() {
	args := slices.DeleteFunc(slices.Clone(os.Args), func(arg string) bool { return arg == "--join="+joinFlag })
	if i := slices.Index(args, joinFlag); i > 0 && args[i-1] == "--join" {
		args = slices.Delete(args, i-1, i+1)
	}
	if self, err := os.Executable(); err == nil && len(args) < len(os.Args) {
		_ = syscall.Exec(self, args, append(os.Environ(), join.Variable+"="+joinFlag)) // or else it goes on as it is
	}
}
