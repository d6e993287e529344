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

// Find returns the window for a model that looks ahead by at most the given number
// of samples, and the delay that it looks ahead from. That is the main lag, unless
// much of the output arrives by an earlier path.
func (f *Finder) Find(ahead int) (w Window, delay int) {
	const rounds = 5
	most := max(ahead+2, min(usualFeatures, f.record.Len()/samplesPerFeature)/f.record.Features())
	w = f.Window(network.Span(f.main-ahead, min(most, ahead+1+usualMemory)))
	p := f.pilot(w, f.record, w.plainShapes())
	for range rounds {
		lags := f.widen(w, p, min(0, w.Lags[0]), min(most, len(w.Lags)+most/3))
		if len(lags) == len(w.Lags) {
			break
		}
		w = f.Window(lags)
		p = f.pilot(w, f.record, w.plainShapes())
	}
	// Earlier lags always help a band-limited signal a little, so they must do more than that.
	const matters = 1.12
	from := func(place int) Window { return f.Window(w.Lags[place:]) }
	kept, _ := slices.BinarySearch(w.Lags, f.main-ahead)
	if kept > 0 && f.pilot(from(kept), f.record, w.plainShapes()).mse > matters*p.mse {
		const little = 1.02
		for needless := 0; kept-needless > 1; {
			if middle := (needless + kept) / 2; f.pilot(from(middle), f.record, w.plainShapes()).mse > little*p.mse {
				kept = middle
			} else {
				needless = middle
			}
		}
		kept--
	}
	return from(kept), w.Lags[kept] + ahead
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
