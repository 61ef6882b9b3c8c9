package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Dominates reports whether losses a are nowhere above losses b, and somewhere below.
func Dominates(a, b []float64) bool {
	for i := range a {
		if a[i] > b[i] {
			return false
		}
	}
	return !slices.Equal(a, b)
}

// undominated keeps the points that no other dominates in the objectives from first on, each once.
func undominated(points [][]float64, first int) (front [][]float64) {
	for _, p := range slices.SortedFunc(slices.Values(points), func(a, b []float64) int { return slices.Compare(a[first:], b[first:]) }) {
		if !slices.ContainsFunc(front, func(q []float64) bool { return Dominates(q[first:], p[first:]) || slices.Equal(q[first:], p[first:]) }) {
			front = append(front, p)
		}
	}
	return front
}

// region is the losses that would be an improvement, cut into boxes.
type region struct {
	edges [][]float64 // by objective, rising from −∞ to the worst loss that still counts
	boxes [][][2]int  // each box's two edges in each objective
	below [][]float64 // scratch, shaped like edges
}

// mostBoxes bounds the cost of a region. A front that needs more is thinned.
const mostBoxes = 1000

// newRegion is what none of reached dominates. It ends a little past the front, or at the median of all losses if that is further.
func newRegion(reached, all [][]float64) *region {
	front, objectives := undominated(reached, 0), len(reached[0])
	for {
		r := &region{}
		for i := range objectives {
			column := func(points [][]float64) (losses []float64) {
				for _, p := range points {
					losses = append(losses, p[i])
				}
				slices.Sort(losses)
				return losses
			}
			edges := slices.Compact(column(front))
			low, high := edges[0], edges[len(edges)-1]
			edges = slices.Concat([]float64{math.Inf(-1)}, edges, []float64{max(high+0.1*(high-low)+1e-6, column(all)[int(float64(len(all)-1)*0.75)])})
			r.edges, r.below = append(r.edges, edges), append(r.below, make([]float64, len(edges)))
		}
		if r.cut(front, nil); len(r.boxes) <= mostBoxes || len(front) == 1 {
			return r
		}
		for i := range (len(front) + 1) / 2 {
			front[i] = front[2*i]
		}
		front = front[:(len(front)+1)/2]
	}
}

// cut adds the boxes that extend one whose first objectives are settled. Within those, the points of front dominate it.
func (r *region) cut(front [][]float64, box [][2]int) {
	i := len(box)
	if i == len(r.edges) {
		r.boxes = append(r.boxes, box)
		return
	}
	front = undominated(front, i)
	for passed, from := 0, 0; passed <= len(front) && len(r.boxes) <= mostBoxes && (passed == 0 || i < len(r.edges)-1); passed++ {
		to := len(r.edges[i]) - 1
		if passed < len(front) {
			to, _ = slices.BinarySearchFunc(r.edges[i], front[passed][i], cmp.Compare)
		}
		if to > from {
			r.cut(front[:passed], append(slices.Clip(box), [2]int{from, to}))
		}
		from = to
	}
}

// expected is the volume of the region that a point is expected to dominate, if its losses are normal and independent.
func (r *region) expected(predict func(objective int) (mean, deviation float64)) (volume float64) {
	for i, edges := range r.edges {
		mean, deviation := predict(i)
		for j := 1; j < len(edges); j++ { // how far the loss is expected to lie below each edge
			z := (edges[j] - mean) / deviation
			r.below[i][j] = deviation * (z*distuv.UnitNormal.CDF(z) + distuv.UnitNormal.Prob(z))
		}
	}
	for _, box := range r.boxes {
		part := 1.0
		for i, sides := range box {
			part *= r.below[i][sides[1]] - r.below[i][sides[0]]
		}
		volume += part
	}
	return volume
}
