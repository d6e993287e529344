package validate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Fold lists, in order, the rows to fit and those to hold out.
type Fold struct{ Train, Held []int }

// A Plan says how a method's fits are checked.
type Plan struct {
	// Folds is empty if there are validation rows, or too few rows to spare any.
	Folds []Fold
	// Held is the rows that the fits are judged on: the validation rows, or each fold's in turn.
	Held network.Rows
	// Description says which those are, for the user.
	Description string

	rows      network.Rows
	specimens Specimens
	// clusters numbers the held rows so that those whose errors go together share a number.
	clusters []int
	// trend and pattern report whether the training rows show a linear trend, and any dependence at all.
	trend, pattern func() bool
	foldMeans      func() [][]float64
}

// Limits are what a method can afford. A 0 is no limit.
type Limits struct {
	Folds int
	// HeldRows is for each fold.
	HeldRows int
	// Parts is how many the rows are cut into, of which a fold holds out one.
	Parts int
	// Worth is how much a row tells, where that is less than 1, as it is when one class is rare. More rows are then held out.
	Worth float64
}

const (
	// With fewer parts, a fold would learn from so much less than the model that its error would overstate the model's.
	usualParts = 8
	// Parts take their turn until this many rows and specimens are held out.
	enoughRows, enoughSpecimens = 1000, 100
)

// NewPlan plans the folds, unless there are validation rows.
func NewPlan(rows, validation network.Rows, s Specimens, limits Limits, random *rand.Rand) *Plan {
	p := &Plan{rows: rows, specimens: s}
	p.foldMeans = sync.OnceValue(p.meansOfFolds)
	p.trend = sync.OnceValue(func() bool { return hasTrend(rows, s) })
	p.pattern = sync.OnceValue(func() bool { return s.Time == nil && neighboursAgree(rows.Select(s.oneEach())) })
	if count := validation.Len(); count > 0 {
		p.Held, p.clusters, p.Description = validation, network.Span(0, count), fmt.Sprintf("%d validation rows", count)
		return p
	}
	if s.Count < 2 {
		return p
	}
	switch {
	case s.Swept != nil:
		p.Folds = s.sweepFolds(cmp.Or(limits.Folds, usualParts))
	case s.Ranks != nil:
		p.Folds = s.alternateFolds(limits)
	default:
		p.Folds = s.dealtFolds(limits, random)
	}
	held := p.HeldRows()
	for i, fold := range p.Folds {
		for _, row := range fold.Held {
			cluster := s.Of[row]
			if s.Swept != nil { // a fold bends one way or another between its values, for all their rows at once
				cluster = i
			}
			p.clusters = append(p.clusters, cluster)
		}
	}
	p.Held, p.Description = rows.Select(held), s.describe(len(p.Folds), len(held))
	return p
}

// Train returns the rows that a fold's fit may see. With validation rows, or none to spare, that is all of them.
func (p *Plan) Train(fold int) []int {
	if len(p.Folds) == 0 {
		return network.Span(0, p.rows.Len())
	}
	return p.Folds[fold].Train
}

// HeldBy returns the rows that a fold's fit is judged on.
func (p *Plan) HeldBy(fold int) network.Rows {
	if len(p.Folds) == 0 {
		return p.Held
	}
	from := 0
	for _, earlier := range p.Folds[:fold] {
		from += len(earlier.Held)
	}
	return p.Held.Slice(from, len(p.Folds[fold].Held))
}

// HeldRows returns the places of the held rows among the training ones. It is nil for validation rows.
func (p *Plan) HeldRows() (places []int) {
	for _, fold := range p.Folds {
		places = append(places, fold.Held...)
	}
	return places
}

// Clusters numbers the held rows so that those whose errors go together share a number.
func (p *Plan) Clusters() []int { return p.clusters }

// oneEach returns the first row of each specimen.
func (s Specimens) oneEach() (rows []int) {
	seen := make([]bool, s.Count)
	for row, specimen := range s.Of {
		if !seen[specimen] {
			seen[specimen], rows = true, append(rows, row)
		}
	}
	return rows
}

// dealtFolds deals the specimens at random into parts of about equal rows.
func (s Specimens) dealtFolds(limits Limits, random *rand.Rand) []Fold {
	rows := len(s.Of)
	parts := min(s.Count, max(cmp.Or(limits.Parts, usualParts), rows/cmp.Or(limits.HeldRows, rows)))
	enough := int(enoughRows / cmp.Or(limits.Worth, 1))
	count := max((enough*parts+rows-1)/rows, enoughSpecimens*parts/s.Count)
	sizes := make([]int, s.Count)
	for _, specimen := range s.Of {
		sizes[specimen]++
	}
	partOf, filled := make([]int, s.Count), make([]int, parts)
	for _, specimen := range random.Perm(s.Count) {
		emptiest := slices.Index(filled, slices.Min(filled))
		partOf[specimen] = emptiest
		filled[emptiest] += sizes[specimen]
	}
	folds := make([]Fold, min(count, parts, usualParts, cmp.Or(limits.Folds, parts)))
	for part := range folds {
		folds[part] = s.fold(func(row int) bool { return partOf[s.Of[row]] == part })
	}
	return folds
}

// sweepFolds holds out the inner values of each swept input, never two that are side by side.
func (s Specimens) sweepFolds(most int) (folds []Fold) {
	for _, sweep := range s.Swept {
		parts := min(sweep.Levels-2, usualParts)
		for _, part := range Thin(network.Span(0, parts), max(1, min(most, usualParts)/len(s.Swept))) {
			folds = append(folds, s.fold(func(row int) bool {
				level := sweep.Of[row]
				return level > 0 && level < sweep.Levels-1 && (level-1)%parts == part
			}))
		}
	}
	return folds
}

func (s Specimens) fold(isHeld func(row int) bool) (fold Fold) {
	tooNear := make([]bool, len(s.Of))
	for place := 1; place < len(s.Time); place++ {
		if isHeld(s.Time[place]) != isHeld(s.Time[place-1]) {
			for _, row := range s.Time[max(0, place-s.Gap):min(len(s.Time), place+s.Gap)] {
				tooNear[row] = true
			}
		}
	}
	for row := range s.Of {
		if isHeld(row) {
			fold.Held = append(fold.Held, row)
		} else if !tooNear[row] {
			fold.Train = append(fold.Train, row)
		}
	}
	return fold
}

func (s Specimens) describe(folds, held int) string {
	text := fmt.Sprintf("%d-fold cross-validation", folds)
	if folds == 1 || held < len(s.Of) && s.Swept == nil {
		text = fmt.Sprintf("%d held-out rows", held)
	}
	if s.Ranks != nil {
		text += ", each between two neighbours"
	}
	if s.Swept != nil {
		return fmt.Sprintf("%s, holding out whole inner %s", text, s.By)
	}
	if s.By != "" {
		text += fmt.Sprintf(", keeping each of %d %s together", s.Count, s.By)
	}
	return text
}

// OutOfFold joins the residuals that each fold's fit has on its own held-out rows. With validation rows there is one fold, 0.
func (p *Plan) OutOfFold(residuals func(fold int, held network.Rows) simd.Mat) simd.Mat {
	joined, from := simd.NewMat(p.Held.Y.Rows, p.Held.Len()), 0
	for fold := 0; from < joined.Cols; fold++ {
		held := p.HeldBy(fold)
		joined.ColRange(from, held.Len()).Copy(residuals(fold, held))
		from += held.Len()
	}
	return joined
}

// Thin keeps at most count of the rows, evenly but with no period.
func Thin(rows []int, count int) []int {
	if len(rows) <= count {
		return rows
	}
	kept := make([]int, count)
	for i := range kept {
		from, to := i*len(rows)/count, (i+1)*len(rows)/count
		kept[i] = rows[from+int(hashing.Mix(uint64(i))%uint64(to-from))]
	}
	return kept
}
