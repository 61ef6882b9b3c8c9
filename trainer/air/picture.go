package air

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// source is a picture made ready to send. Power that follows the square root of a block's variance gives the least
// squared error. Dividing each block by a power of its own strength does that, and the receiver needs no table
// of strengths: it reads them from the blocks.
type source struct {
	companded     []float32
	before, after []float64 // each block's mean square
}

func newSource(picture []float32, compand float64) source {
	const blocks = 3 * area / block
	s := source{analyse(picture), make([]float64, blocks), make([]float64, blocks)}
	for i := range blocks {
		values := s.companded[i*block:][:block]
		s.before[i] = meanSquare(values) + 1e-12
		gain := raise(s.before[i], -compand/2)
		s.after[i] = s.before[i] * gain * gain
		scale(values, gain)
	}
	return s
}

// raise is math.Pow for a positive base, in a third of the time.
func raise(base, exponent float64) float64 { return math.Exp(exponent * math.Log(base)) }

// values are what that many bands carry, with a mean square of about 1, and the level that they were divided by.
func (s source) values(used int) ([]float32, level) {
	values := slices.Clone(s.companded[:used*pictureValues])
	l := levelOf(math.Sqrt(meanSquare(values)))
	scale(values, 1/l.value())
	spread(values)
	return values, l
}

// level is an amplitude in sixteenths of an octave.
type level uint8

func levelOf(amplitude float64) level {
	return level(min(max(math.Round(16*(math.Log2(amplitude)+14)), 0), 255))
}

func (l level) value() float64 { return math.Exp2(float64(l)/16 - 14) }

// Reception is the sent values as they arrive, with the room divided out.
type Reception struct {
	values, precision []float32 // precision is 1 over the variance of a value's error
	level             level
}

// Picture is the best guess at what was sent, and the root mean square error to expect of it. Nil gives plain grey.
//
// It passes estimates to and fro between the subcarriers, where it knows which have faded, and the coefficients,
// where it knows that most are small (vector approximate message passing). Each side tells the other only what it adds.
func (r *Reception) Picture(compand float64) (picture []float32, deviation float64) {
	if r == nil {
		return synthesise(nil), 0.25
	}
	const rounds = 3
	guess, doubt := make([]float32, len(r.values)), 1.0
	var noise float64
	var kept []float64
	for round := 1; ; round++ {
		noise = r.combine(guess, doubt)
		gather(guess)
		var slope float64
		if kept, slope = wiener(guess, noise); round == rounds {
			break
		}
		for i, share := range kept {
			scale(guess[i*block:][:block], (share-slope)/(1-slope))
		}
		spread(guess)
		doubt = r.errorOf(guess, min(noise*slope/(1-slope), 1))
	}
	unit, squaredError := r.level.value(), 0.0
	for i, share := range kept {
		values := guess[i*block:][:block]
		strength := unit * unit * share * (share*meanSquare(values) + noise)
		gain := unit * raise(strength+tiny, compand/(2-2*compand))
		scale(values, share*gain)
		squaredError += block * share * noise * gain * gain
	}
	const unsent = 0.008 // about what the coefficients that found no room add
	return synthesise(guess), math.Sqrt(squaredError/(3*area) + unsent*unsent)
}

// combine replaces a guess at the values, whose error has the variance doubt, with what the reception adds to it.
// It returns the variance of that.
func (r *Reception) combine(guess []float32, doubt float64) float64 {
	v, learned := float32(doubt), 0.0
	for _, precision := range r.precision {
		learned += float64(v * precision / (1 + v*precision))
	}
	learned = min(max(learned/float64(len(guess)), 1e-9), 1-1e-6)
	for i, precision := range r.precision {
		guess[i] += v * precision / (1 + v*precision) * (r.values[i] - guess[i]) / float32(learned)
	}
	return doubt * (1 - learned) / learned
}

// errorOf measures the variance of a guess's error, which is expected to be about doubt, against the clearer subcarriers.
func (r *Reception) errorOf(guess []float32, doubt float64) float64 {
	var sum, weights float64
	for i, precision := range r.precision {
		miss, variance := r.values[i]-guess[i], 1+float32(doubt)*precision
		sum += float64(precision * (precision*miss*miss - 1) / (variance * variance))
		weights += float64(precision * precision / (variance * variance))
	}
	return min(max(sum/(weights+tiny), doubt/2, 1e-6), 2)
}

// wiener gives the share of each block to keep, judged by its strength and its neighbours'.
// slope is how much the kept values follow the noisy ones, on average.
func wiener(coefficients []float32, noise float64) (kept []float64, slope float64) {
	const own = 0.3 // the weight of a block against the 3×3 around it
	strengths := make([]float64, len(coefficients)/block)
	for i := range strengths {
		strengths[i] = meanSquare(coefficients[i*block:][:block])
	}
	kept = make([]float64, 0, len(strengths))
	for _, s := range subbands() {
		across := s.side / blockSide
		grid := strengths[len(kept):min(len(kept)+across*across, len(strengths))]
		// Noise alone makes some blocks look strong. Unless one stands clear of that, it is taken to be more like its subband.
		count := float64(len(grid))
		usual := max(floats.Sum(grid)/count-noise*(1+math.Sqrt(2/(block*count))), 0)
		keep := func(total float64) float64 {
			chance := 0.21 * noise
			likely := 0.8 * max(usual, total-noise-4*chance)
			signal := max(usual+(total-noise-usual)*likely*likely/(likely*likely+chance*chance+tiny), usual/10)
			return signal / (signal + noise)
		}
		for i, strength := range grid {
			var sum, n float64
			for y := max(i/across-1, 0); y <= i/across+1; y++ {
				for x := max(i%across-1, 0); x <= min(i%across+1, across-1) && y*across+x < len(grid); x++ {
					sum, n = sum+grid[y*across+x], n+1
				}
			}
			total := own*strength + (1-own)*sum/n
			share := keep(total)
			kept = append(kept, share)
			slope += share + 2.0/block*(own+(1-own)/n)*strength*(keep(1.01*total)-share)/(0.01*total+tiny)
		}
	}
	return kept, min(slope/float64(len(kept)), 0.98)
}
