package taps

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

const (
	// A window starts with this many lags behind the main one, and grows by the echoes found up to furthestEcho behind it.
	usualMemory, furthestEcho = 26, 4096
	// It grows to at most usualFeatures, and to one for every samplesPerFeature samples.
	usualFeatures, samplesPerFeature = 112, 8
	// pilotSamples is the longest stretch that the choices are made on.
	pilotSamples = 1 << 15
)

// A Finder makes its choices by pilot fits of a memory polynomial. Once its context ends, they mean nothing.
type Finder struct {
	ctx    context.Context
	pool   *parallel.Pool
	record network.Rows
	// main is the lag at which the output follows the input best.
	main int
	rows network.Rows
}

// NewFinder returns a finder for a record whose output follows its input at the main lag.
func NewFinder(ctx context.Context, pool *parallel.Pool, record network.Rows, main int) *Finder {
	length := min(record.Len(), pilotSamples+max(main, -main))
	return &Finder{ctx: ctx, pool: pool, record: record.Slice(dsp.Busiest(record.Y, length), length), main: main}
}

// Window returns the window of the given lags, which must rise and include the main one.
func (f *Finder) Window(lags []int) Window {
	return Window{Field: f.record.Field, Channels: f.record.Features(), Lags: lags, Main: f.main}
}

// A pilot is a quick fit of the samples inside a window, from the first on.
type pilot struct {
	first     int
	blocks    []network.Block
	residuals simd.Mat
	mse       float64
}

func (f *Finder) lagged(w Window, record network.Rows) network.Rows {
	first, count := w.Inside(record.Len())
	f.rows = w.Rows(f.rows, record, Run{first, count})
	return f.rows
}

func (f *Finder) pilot(w Window, record network.Rows, plain []shape) pilot {
	const mostTerms, ridge, leastGain = 160, 1e-10, 8
	shapes := slices.Clone(plain)
	for _, power := range []int{2, 4, 1, 3} {
		shapes = append(shapes, shape{kind: network.Envelope, power: power})
	}
	rows := f.lagged(w, record)
	none := varpro.NewUnitData(rows, []int{0})
	subset := varpro.NewDictionary(f.ctx, f.pool, rows, []int{0}, w.terms(shapes, 1)).
		Subset(f.ctx, none, varpro.Net{Decay: none.Uniform(ridge * float64(rows.Len()))})
	subset.Keep(0)
	subset.Grow(mostTerms, leastGain/float64(rows.Len()))
	p := pilot{blocks: subset.Blocks()}
	p.first, _ = w.Inside(record.Len())
	p.residuals = rows.Residuals(p.blocks)
	p.mse = dsp.Power(p.residuals)
	return p
}

// Pilot returns a function that predicts a run of any record like the finder's, by a quick fit.
func (f *Finder) Pilot(w Window) func(record network.Rows, run Run) simd.Mat {
	blocks := f.pilot(w, f.record, w.plainShapes()).blocks
	return func(record network.Rows, run Run) simd.Mat {
		f.rows = w.Rows(f.rows, record, run)
		predictions := f.rows.Residuals(blocks)
		predictions.AddScaled(1, f.rows.Y)
		return predictions
	}
}

// Find returns the window for a model that looks ahead by at most the given number
// of samples, and the delay that it looks ahead from. That is the main lag, unless
// much of the output arrives sooner: by an earlier path, or as a slow system starts to respond.
func (f *Finder) Find(ahead int) (w Window, delay int) {
	// Earlier lags always help a band-limited signal a little, so they must do more than that.
	const matters, little = 1.12, 1.02
	most := max(ahead+2, min(usualFeatures, f.record.Len()/samplesPerFeature)/f.record.Features())
	first := min(f.main-ahead, max(f.onset(), f.main+1-most*3/4))
	slow := first < f.main-ahead
	w = f.Window(network.Span(first, min(most, f.main-first+1+usualMemory)))
	w, p := f.grow(w, min(0, first), most)
	from := func(place int) Window { return f.Window(w.Lags[place:]) }
	worse := func(place int, by float64) bool {
		return f.pilot(from(place), f.record, w.plainShapes()).mse > by*p.mse
	}
	kept, _ := slices.BinarySearch(w.Lags, f.main-ahead)
	if kept > 0 && (slow || worse(kept, matters)) {
		for needless := 0; kept-needless > 1; {
			if middle := (needless + kept) / 2; worse(middle, little) {
				kept = middle
			} else {
				needless = middle
			}
		}
		kept--
	}
	switch {
	case !slow:
		w = from(kept)
	case kept > usualMemory:
		// The lags of a long dead time are better spent on the tail. A few are kept, since a pilot's tail hides their use.
		w, _ = f.grow(from(kept), w.Lags[kept], most)
	}
	return w, w.Lags[0] + ahead
}

// onset returns the earliest causal lag from which the correlation rises all the way to the main one.
// A slow system's correlation peaks long after its response begins. For any other it returns the main lag.
func (f *Finder) onset() int {
	// An output that is mostly a delayed input is not slow, however wide a narrow band makes its peak.
	const delayedCopy, faint = 0.9, 0.05
	field, onset := f.record.Field, f.main
	for channel := 0; channel < f.record.Features() && f.main > 0; channel++ {
		for k := range f.record.Outputs() {
			c := dsp.Correlate(field.Planes(f.record.X, 1+channel, 1), field.Planes(f.record.Y, k, 1))
			lag, peak := f.main, c.Share(f.main)
			for peak < delayedCopy && lag > 0 && c.Share(lag) > max(faint*peak, c.Chance(1)/4) {
				lag--
			}
			onset = min(onset, lag)
		}
	}
	return onset
}

// grow widens a window, from the earliest lag on, for as long as a pilot's errors call for it.
func (f *Finder) grow(w Window, earliest, most int) (Window, pilot) {
	const rounds = 5
	p := f.pilot(w, f.record, w.plainShapes())
	for range rounds {
		lags := f.widen(w, p, earliest, min(most, len(w.Lags)+most/3))
		if len(lags) == len(w.Lags) {
			break
		}
		w = f.Window(lags)
		p = f.pilot(w, f.record, w.plainShapes())
	}
	return w, p
}

// Distorted lists the lags at which a pilot takes envelope terms, in the order that it does. Each path of a multipath channel has some.
func (f *Finder) Distorted(w Window) (lags []int) {
	for _, block := range f.pilot(w, f.record, w.plainShapes()).blocks {
		if block.Kind != network.Envelope {
			continue
		}
		if lag := w.Lags[(block.Reads[0]-1)/w.Channels]; !slices.Contains(lags, lag) {
			lags = append(lags, lag)
		}
	}
	return lags
}

// widen adds the lags, from the earliest on, at which a pilot's errors still follow
// the input, the strongest first and each with its neighbours, up to a total of most.
func (f *Finder) widen(w Window, p pilot, earliest, most int) []int {
	const rounding, neighbours = 1e-12, 3
	field, strengths := w.Field, map[int]float64{}
	if p.mse < rounding {
		return w.Lags
	}
	errors := simd.NewMat(p.residuals.Rows, f.record.Len())
	errors.ColRange(p.first, p.residuals.Cols).Copy(p.residuals)
	latest := f.main + min(furthestEcho, f.record.Len()/samplesPerFeature)
	earliest = max(earliest, 2*f.main-latest)
	for channel := range w.Channels {
		for k := range f.record.Outputs() {
			c := dsp.Correlate(field.Planes(f.record.X, 1+channel, 1), field.Planes(errors, k, 1))
			chance := c.Chance(latest-earliest+1) / float64(field)
			for lag := earliest; lag <= latest; lag++ {
				if share := c.Share(lag); share > chance {
					strengths[lag] = max(strengths[lag], share)
				}
			}
		}
	}
	lags := slices.Clone(w.Lags)
	strongest := func(a, b int) int { return cmp.Or(cmp.Compare(strengths[b], strengths[a]), a-b) }
	for _, echo := range slices.SortedFunc(maps.Keys(strengths), strongest) {
		for lag := max(earliest, echo-neighbours); lag <= echo+neighbours && len(lags) < most; lag++ {
			if place, ok := slices.BinarySearch(lags, lag); !ok {
				lags = slices.Insert(lags, place, lag)
			}
		}
	}
	return lags
}
