package model

import (
	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// unet is the network that both hides and reveals: planes in, `outputs` planes of the same size out.
func (d *design) unet(name string, x graph.Value, outputs int) graph.Value {
	pooled := d.down(name+".down1", x, d.Width)
	bottom := d.down(name+".down2", pooled, 2*d.Width)
	return d.up(name+".up2", d.up(name+".up1", bottom, pooled, d.Width), x, outputs)
}

// down shrinks x eightfold.
func (d *design) down(name string, x graph.Value, outputs int) graph.Value {
	filter1, bias1 := d.layer(name+".conv1", convolution, x.C, outputs)
	filter2, bias2 := d.layer(name+".conv2", convolution, outputs, outputs)
	return graph.Apply(ops.Down{}, x, filter1, bias1, filter2, bias2)
}

// up grows x eightfold, to the size and layout of skip, and merges the two.
func (d *design) up(name string, x, skip graph.Value, outputs int) graph.Value {
	filter, bias := d.layer(name+".tconv1", transposed, x.C, outputs)
	x = graph.Apply(ops.TConv{Stride: 4, Interleaved: skip.Interleaved}, filter, bias, x)
	filter, bias = d.layer(name+".tconv2", transposed, outputs, outputs)
	x = graph.Apply(ops.TConv{Stride: 2, Pad: 1, Interleaved: skip.Interleaved}, filter, bias, x)
	filter, bias = d.layer(name+".conv1", convolution, outputs+skip.C, outputs)
	x = graph.Apply(ops.Conv{}, filter, bias, x, skip)
	filter, bias = d.layer(name+".conv2", convolution, outputs, outputs)
	return graph.Apply(ops.Conv{}, filter, bias, x)
}
