package instant

import (
	"errors"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	foldParts = 8
	// Folds are added until about enoughHeld rows are held out, and none holds out many more than mostHeld.
	enoughHeld, mostHeld = 1000, 4096
)

// A fold is some of the sample's rows, and others that they must predict. Whatever
// looks at targets to shape a fold's layer sees only the first, so its errors are honest.
type fold struct {
	train []int
	held  network.Rows
}

// A holdout is how a problem's fits are checked.
type holdout struct {
	folds []fold
	// specimens numbers the specimen of each held-out row, fold after fold.
	specimens   []int
	description string
}

func newHoldout(p *search.Problem, most int) (holdout, error) {
	if count := p.Validation.Len(); count > 0 {
		only := fold{network.Span(0, p.Rows.Len()), p.Validation}
		return holdout{[]fold{only}, network.Span(0, count), p.ValidationDescription()}, nil
	}
	rows, specimens := p.Rows.Len(), p.Specimens
	if specimens.Count < 2 {
		return holdout{}, errors.New("the rows are all of one group or have the same inputs, so none can be held out to check a fit; give more rows, or validation data")
	}
	parts := min(specimens.Count, max(foldParts, rows/mostHeld))
	// A few large groups say little about the next one, however many rows they have.
	count := max((enoughHeld*parts+rows/2)/rows, enoughHeld/20*parts/specimens.Count)
	folds := specimens.Folds(min(max(count, 1), parts, most), parts, p.Random(foldStream, 0))
	h := holdout{description: specimens.Describe(folds)}
	for _, f := range folds {
		h.folds = append(h.folds, fold{f.Train, p.Rows.Select(f.Held)})
		for _, row := range f.Held {
			h.specimens = append(h.specimens, specimens.Of[row])
		}
	}
	return h, nil
}

// targets returns those of the held-out rows, fold after fold.
func (h holdout) targets() simd.Mat {
	y, from := simd.NewMat(h.folds[0].held.Y.Rows, len(h.specimens)), 0
	for _, f := range h.folds {
		y.ColRange(from, f.held.Len()).Copy(f.held.Y)
		from += f.held.Len()
	}
	return y
}

// pick returns at most count of the rows, evenly spaced.
func pick(rows []int, count int) []int {
	picked := evenly(len(rows), count)
	for i, place := range picked {
		picked[i] = rows[place]
	}
	return picked
}
