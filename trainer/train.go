// Package trainer trains PixInWav.
package trainer

import (
	"ablate/trainer/params"

	g "gorgonia.org/gorgonia"
)

// Train fits the smallest model with PixInWav's loss: one gain hides a pixel and another reveals it.
func Train(c params.Config, report func(step int, metrics map[string]float64)) error {
	graph := g.NewGraph()
	hide := g.NewScalar(graph, g.Float64, g.WithName("hide"), g.WithValue(0.5))
	reveal := g.NewScalar(graph, g.Float64, g.WithName("reveal"), g.WithValue(0.5))
	miss := g.Must(g.Abs(g.Must(g.Sub(g.Must(g.Mul(hide, reveal)), g.NewConstant(1.0)))))
	loss := g.Must(g.Add(
		g.Must(g.Mul(g.NewConstant(c.Beta), miss)),
		g.Must(g.Mul(g.NewConstant(1-c.Beta), g.Must(g.Square(hide))))))
	var value g.Value
	g.Read(loss, &value)
	if _, err := g.Grad(loss, hide, reveal); err != nil {
		return err
	}
	machine := g.NewTapeMachine(graph, g.BindDualValues(hide, reveal))
	adam := g.NewAdamSolver(g.WithLearnRate(c.LR))
	for step := 1; step <= c.EpochSteps; step++ {
		machine.Reset()
		if err := machine.RunAll(); err != nil {
			return err
		}
		if err := adam.Step([]g.ValueGrad{hide, reveal}); err != nil {
			return err
		}
		report(step, map[string]float64{"train/loss": value.Data().(float64)})
	}
	return machine.Close()
}
