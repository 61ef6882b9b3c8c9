package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ablate/trainer"
	"ablate/trainer/params"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:    "train",
		Short:  "Train one trial, as a worker's child process",
		Hidden: true,
		RunE: func(*cobra.Command, []string) error {
			config := params.Default()
			if err := json.Unmarshal([]byte(os.Getenv("ABLATE_PARAMS")), &config); err != nil {
				return err
			}
			return trainer.Train(config, func(step int, metrics map[string]float64) {
				metrics["step"] = float64(step)
				line, _ := json.Marshal(metrics)
				fmt.Printf("ablate: %s\n", line)
			})
		},
	})
}
