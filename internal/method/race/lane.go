package race

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// A lane is some rows that a family's networks are fitted to, and others that they are tested on.
type lane struct {
	data  *varpro.Data
	prior *varpro.Prior
	train network.Rows
	// held has no rows in the lane that is fitted to them all, unless the user gave validation rows.
	held network.Rows
}

func (pl plan) lane(f family, train, held network.Rows) *lane {
	l := &lane{data: f.data(train), prior: &varpro.Prior{}, train: train, held: held}
	if pl.repeats {
		l.prior = repeats(train)
	}
	l.prior.TypicalWeight, l.prior.Caution = f.typicalWeight(train), f.caution()
	return l
}

// repeats measures the scatter of the targets among rows with equal inputs.
func repeats(rows network.Rows) *varpro.Prior {
	same := validate.Find(rows.X, nil)
	prior := &varpro.Prior{Repeats: (rows.Len() - same.Count) * rows.Y.Rows}
	for p := range rows.Y.Rows {
		means, counts := make([]float64, same.Count), make([]float64, same.Count)
		for row, y := range rows.Y.Row(p) {
			set := same.Of[row]
			counts[set]++
			step := y - means[set]
			means[set] += step / counts[set]
			prior.Scatter += step * (y - means[set])
		}
	}
	return prior
}

// A plan says which rows are held out. It is the same for every family.
type plan struct {
	// folds is empty if there are validation rows, or too few rows to spare any.
	folds []validate.Fold
	// scouted says that the rows are many: the search runs on the one fold's
	// training rows, and the networks for all the rows start from its results.
	scouted     bool
	description string
	// repeats says whether rows with equal inputs count as one specimen.
	repeats bool
}

const (
	// A fold holds out one of this many parts. With fewer, it would learn from
	// so much less than the whole that its error would overstate the model's.
	parts = 8
	// Up to crossValidatedRows one part is too small to choose a size by, so enough
	// take their turn to hold out enoughHeldRows. With fewSpecimens, all do.
	crossValidatedRows, enoughHeldRows, fewSpecimens = 3000, 1000, 200
	// A search learns little from more rows than maxScoutRows, nor a choice from more than maxHeldRows.
	maxScoutRows, maxHeldRows = 30_000, 15_000
)

func newPlan(p *search.Problem) plan {
	specimens, rows := p.Specimens, p.Rows.Len()
	pl := plan{repeats: specimens.Count < rows}
	random := p.Random(0, 0)
	switch {
	case p.Validation.Len() > 0:
		pl.description = p.ValidationDescription()
		return pl
	case specimens.Count < 2:
		return pl
	case specimens.Count < fewSpecimens:
		count := min(specimens.Count, parts)
		pl.folds = specimens.Folds(count, count, random)
	case rows <= crossValidatedRows:
		pl.folds = specimens.Folds(min(parts, (parts*enoughHeldRows+rows-1)/rows), parts, random)
	default:
		pl.folds, pl.scouted = specimens.Folds(1, max(min(parts, 2*rows/enoughHeldRows), rows/maxHeldRows), random), true
		pl.folds[0].Train = thin(pl.folds[0].Train, maxScoutRows)
	}
	pl.description = specimens.Describe(pl.folds)
	return pl
}

// thin keeps at most count of the rows, evenly but with no period.
func thin(rows []int, count int) []int {
	if len(rows) <= count {
		return rows
	}
	kept := make([]int, count)
	for i := range kept {
		from, to := i*len(rows)/count, (i+1)*len(rows)/count
		kept[i] = rows[from+int(validate.Mix(uint64(i))%uint64(to-from))]
	}
	return kept
}

// A course is a family's lanes. The search runs in the first.
type course struct {
	lanes []*lane
	// whole is the place of the lane that has all the rows.
	whole int
	// heldY joins the targets of the lanes' held rows, in order.
	heldY simd.Mat
}

func (pl plan) course(f family, rows, validation network.Rows) *course {
	c := &course{lanes: []*lane{pl.lane(f, rows, validation)}}
	for _, fold := range pl.folds {
		c.lanes = append(c.lanes, pl.lane(f, rows.Select(fold.Train), rows.Select(fold.Held)))
	}
	if pl.scouted {
		c.lanes[0], c.lanes[1], c.whole = c.lanes[1], c.lanes[0], 1
	}
	c.heldY = c.joinHeld(func(l int) simd.Mat { return c.lanes[l].held.Y })
	return c
}

// as returns the same lanes for another family's terms.
func (c *course) as(f family) *course {
	other := &course{whole: c.whole, heldY: c.heldY}
	for _, l := range c.lanes {
		other.lanes = append(other.lanes, &lane{f.data(l.train), l.prior, l.train, l.held})
	}
	return other
}

// joinHeld joins planes that are given for each lane's held rows.
func (c *course) joinHeld(planes func(lane int) simd.Mat) simd.Mat {
	total := 0
	for _, l := range c.lanes {
		total += l.held.Len()
	}
	joined, from := simd.NewMat(c.lanes[0].train.Y.Rows, total), 0
	for i, l := range c.lanes {
		if count := l.held.Len(); count > 0 {
			joined.ColRange(from, count).Copy(planes(i))
			from += count
		}
	}
	return joined
}
