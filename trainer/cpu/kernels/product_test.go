package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The ops' tests reach the other kernels with every argument that they take. A Product has too many block shapes for that.
func TestEveryProductMatchesThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := func(n int) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = 2*random.Float32() - 1
		}
		return x
	}
	for _, set := range Available() {
		for shape := range 14 * 9 * 4 {
			p := Product{
				Rows: 1 + shape%14, Columns: Panel * (1 + shape/14%9), Start: Start(shape / 14 / 9), Leaky: random.IntN(2) == 0,
				ARow: random.IntN(5), BPanel: Panel + random.IntN(9), CPanel: Panel + random.IntN(3),
			}
			p.CRow = p.Columns/Panel*p.CPanel + random.IntN(3)
			for range random.IntN(12) {
				p.Terms.Add(random.IntN(50), random.IntN(50))
			}
			a, b, bias, got := values(200), values(300), values(200), values(p.Rows*p.CRow+Panel)
			want := slices.Clone(got)
			set.Product(p)(got, a, b, bias)
			p.plain(want, a, b, bias)
			if !slices.EqualFunc(got, want, func(g, w float32) bool { return math.Abs(float64(g-w)) < 1e-5 }) {
				t.Fatalf("%s differs on %+v", set.Name, p)
			}
		}
	}
}

func TestAShortSliceStopsBeforeTheAssembly(t *testing.T) {
	for _, set := range Available() {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s read past the end of B", set.Name)
				}
			}()
			set.Product(Product{Rows: 1, Columns: Panel, Terms: Steps(2, 1, Panel)})(make([]float32, Panel), make([]float32, 2), make([]float32, 2*Panel-1), nil)
		}()
	}
}

// BenchmarkProduct compares the step's hottest product, whose 60 filters come from L2, with a product that
// never leaves the registers and L1, and so runs at the core's peak rate.
func BenchmarkProduct(b *testing.B) {
	for _, set := range Available() {
		for _, c := range []struct {
			name                string
			rows, depth, points int
			termStep            int
		}{{"peak", 6, 4096, 1, 0}, {"down1", 32, 64, 60, 1}} {
			b.Run(set.Name+"/"+c.name, func(b *testing.B) {
				const w, gap = 64, 64*64 + Panel
				product := set.Product(Product{Rows: c.rows, Columns: w, ARow: w, CRow: w, Terms: Steps(c.depth, c.termStep, w*c.termStep)})
				tiles := c.rows*w + Panel
				x, filters := slices.Repeat([]float32{1}, (c.points+1)*tiles), slices.Repeat([]float32{1. / 64}, c.points*gap)
				for b.Loop() {
					for point := range c.points {
						product(x[point*tiles:], x[(point+1)*tiles:], filters[point*gap:], nil)
					}
				}
				b.ReportMetric(float64(b.N*c.points*c.rows*c.depth*w)/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
			})
		}
	}
}
