package race

import (
	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/validate"
)

// A sample is some training rows, prepared for one family's nets: all the rows, or a fold's.
type sample struct {
	halving.Race
	rows network.Rows
	loss loss.Loss
	// prior is the race's, which has none if the user has fixed the decay.
	prior varpro.Prior
}

// searchesOnFold reports whether the rows are so many that one fold is enough. The main search then
// runs on that fold's rows, and the nets for all the rows start from its results.
func (r *racer) searchesOnFold() bool {
	return len(r.plan.Folds) == 1 && 4*r.plan.Held.Len() < r.Rows.Len() && r.Rows.Len() > tuning.manyRows
}

// newSamples returns each family's samples, with the one for the main search first. The families share the rows.
func (r *racer) newSamples() map[family][]*sample {
	samples := map[family][]*sample{}
	for _, places := range r.trainingSets() {
		rows := selectUnlessAll(withoutFactors(r.target.rows, r.Factors), places)
		for _, f := range r.families() {
			s := r.newSample(f, rows)
			if twins := r.Specimens.Twins; twins != nil {
				s.countRepeats(func(row int) int { return twins[places[row]] })
			}
			samples[f] = append(samples[f], s)
		}
	}
	return samples
}

// trainingSets returns the places of each sample's rows.
func (r *racer) trainingSets() [][]int {
	sets := [][]int{network.Span(0, r.Rows.Len())}
	for _, fold := range r.plan.Folds {
		sets = append(sets, validate.Thin(fold.Train, tuning.searchRows))
	}
	if r.searchesOnFold() {
		sets[0], sets[1] = sets[1], sets[0]
	}
	return sets
}

func selectUnlessAll(rows network.Rows, places []int) network.Rows {
	if len(places) == rows.Len() {
		return rows
	}
	return rows.Select(places)
}

func withoutFactors(rows network.Rows, factors []int) network.Rows {
	rows.X = rows.X.RowRange(0, rows.X.Rows-rows.Field.Len(len(factors)))
	return rows
}

// modelSample and foldSample return places among the samples. With validation rows, the model stands for fold 0.
func (r *racer) modelSample() int {
	if r.searchesOnFold() {
		return 1
	}
	return 0
}

func (r *racer) foldSample(fold int) int {
	if len(r.plan.Folds) == 0 || r.searchesOnFold() {
		return 0
	}
	return 1 + fold
}

func (r *racer) newSample(f family, rows network.Rows) *sample {
	s := &sample{rows: rows, loss: r.Loss, prior: varpro.Prior{TypicalWeight: f.typicalWeight(rows), Caution: f.caution()}}
	s.Race = halving.Race{Pool: r.Pool, Solvers: &r.solvers, Data: f.data(r.Loss, rows)}
	if r.Ridge == nil {
		s.Prior = &s.prior
	}
	return s
}

// countRepeats measures the scatter of the targets among twins.
func (s *sample) countRepeats(setOf func(row int) int) {
	type moments struct{ weight, mean float64 }
	weights := s.rows.RowWeights()
	for p := range s.rows.Y.Rows {
		sets := map[int]moments{}
		for row, y := range s.rows.Y.Row(p) {
			weight := metric.WeightOf(weights, row)
			if weight == 0 {
				continue
			}
			m, repeats := sets[setOf(row)]
			step := weight * (y - m.mean)
			m = moments{m.weight + weight, m.mean + step/(m.weight+weight)}
			s.prior.Scatter += step * (y - m.mean)
			if repeats {
				s.prior.Repeats++
			}
			sets[setOf(row)] = m
		}
	}
}
