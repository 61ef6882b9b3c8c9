package air

import (
	"cmp"
	"math"
	"slices"
)

const fewestBands, mostBands = 3, 3 * area / pictureValues

// plan is where a picture goes in a cover. Energies are shares of the cover's.
type plan struct {
	used []int   // bands, rising
	mark float64 // the energy put into each
}

// rooms are a dull, a middling and a bright one: the 10th, 50th and 90th percentiles of 16 that were measured.
// Each is a line through its gain against the middle frequencies, in dB at 0 Hz and for each kHz.
var rooms = [...][2]float64{{-7, -2.45}, {1, -1.55}, {3.5, -1.1}}

// choose spends the error that the SNR allows. A band costs the cover's energy there, which has to go, and the rest
// is shared out among the bands as the mark. More bands carry finer detail, each more faintly. Low ones cost more,
// and arrive better. It takes the plan that would give this picture the best PSNR, on average over the rooms.
func (s Settings) choose(cover [bands]float64, picture source) (best plan) {
	var quality [len(rooms)][bands]float64 // the SNR that all the cover's energy would have there
	var dullness [bands]float64
	order := make([]int, bands)
	for b := range bands {
		for i, room := range rooms {
			quality[i][b] = fromDecibels(room[0]+room[1]*hertz(b)/1000+s.PlanSNR) * loudspeaker(b) / pink(b)
		}
		dullness[b], order[b] = -math.Log(quality[1][b]), b
	}
	budget, least := fromDecibels(-s.SNR), math.Inf(1)
	for _, pull := range []float64{0, 0.15, 0.4, 1} { // towards the bands that arrive well
		for n := fewestBands; n <= mostBands; n += 1 + n/5 {
			cost := func(b int) float64 { return cover[b] + pull*dullness[b]*budget/float64(n) }
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cost(a), cost(b)) })
			left := budget
			for _, b := range order[:n] {
				left -= cover[b]
			}
			if best.used == nil { // a cover as loud in every band as white noise has no room, and loses some SNR
				left = max(left, budget/4)
			} else if left <= 0 {
				continue
			}
			p, loss := plan{slices.Sorted(slices.Values(order[:n])), left / float64(n)}, 0.0
			for i := range rooms {
				var capacity float64
				for _, b := range p.used {
					capacity += math.Log1p(equalised(p.mark*quality[i][b])) / float64(n)
				}
				loss += math.Log(picture.errorAt(n, math.Expm1(capacity)))
			}
			if loss < least || best.used == nil {
				best, least = p, loss
			}
		}
	}
	return best
}

// errorAt is the squared error to expect from that many bands of one SNR. A sample of the blocks is enough to tell.
func (s source) errorAt(used int, snr float64) (sum float64) {
	sent, mean := used*pictureValues/block, 0.0
	step := func(i int) int { return 1 + min(i/128, 10) }
	for i := 0; i < sent; i += step(i) {
		mean += s.after[i] * float64(step(i))
	}
	mean /= float64(sent)
	for i := 0; i < len(s.before); i += step(i) {
		lost := s.before[i] * float64(step(i))
		if i < sent {
			lost *= mean / (mean + snr*s.after[i])
		}
		sum += lost
	}
	return sum
}

// equalised is what is left of a band's SNR after the pilots' share, and the error of the response that they give.
func equalised(snr float64) float64 {
	const ringing = 0.04 // as a share of the symbol
	wrong, data := 1/(1+snr*pilotShare/ringing), snr*pilotEvery/(pilotPower+pilotEvery-1)
	return data * (1 - wrong) / (1 + data*wrong)
}

// loudspeaker is the gain of a fourth-order low-pass at 15 kHz.
func loudspeaker(band int) float64 {
	return 1 / (1 + math.Pow(math.Tan(math.Pi*hertz(band)/rate)/math.Tan(math.Pi*15000/rate), 8))
}

// pink is a band's share of noise that is pink from 50 Hz to 24 kHz.
func pink(band int) float64 { return (hertz(1) - hertz(0)) / hertz(band) / (1 + math.Log(24000/50)) }
