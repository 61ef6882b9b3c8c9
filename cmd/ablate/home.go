package main

import (
	"ablate/internal/home"
	"ablate/results/store"
)

var homeFlag string

func init() {
	root.PersistentFlags().StringVar(&homeFlag, "home", "",
		"keep all state in `DIR` (default: $ABLATE_HOME, else the nearest .ablate here or above)")
}

// findHome resolves --home. The folder need not exist.
func findHome() (home.Home, error) { return home.Find(homeFlag) }

// readResults opens the home's database for reading. Without one, the error wraps store.ErrEmpty.
func readResults() (*store.DB, error) {
	h, err := findHome()
	if err != nil {
		return nil, err
	}
	return h.ReadResults()
}
