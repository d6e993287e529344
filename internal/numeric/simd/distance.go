package simd

// SquaredDistances sets y to the squared distance of each column of x from a centre.
func SquaredDistances(y, centre []float64, x Mat) { distances(kernels.squaredDistances, y, centre, x) }

// CityDistances is the same for the sum of the absolute differences.
func CityDistances(y, centre []float64, x Mat) { distances(kernels.cityDistances, y, centre, x) }

func distances(kernel func(y, centre, x []float64, stride int), y, centre []float64, x Mat) {
	if len(centre) == 0 || len(y) == 0 {
		clear(y)
		return
	}
	kernel(y, centre, x.Data[:(len(centre)-1)*x.Stride+len(y)], x.Stride)
}

// Gaps sets y to |x - centre|.
func Gaps(y, x []float64, centre float64) { kernels.gaps(y, x[:len(y)], centre) }

// Fade replaces z, which must not be negative, with e⁻ᶻ. Any z past 300 counts as 300.
func Fade(z []float64) { kernels.fade(z) }

// Matern replaces z with (c0 + c1·a + c2·a²)·e⁻ᵃ, for a = √z. Any a past 300 counts as 300.
func Matern(z []float64, c0, c1, c2 float64) { kernels.matern(z, c0, c1, c2) }
