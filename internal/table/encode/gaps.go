package encode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/latent"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

const (
	// A row with a gap costs the square of the latent values for each input, so they are few.
	mostLatents = 16
	// So many rows fix the loadings well, and take little time.
	imputationRows = 2000
	// Latent values may take this share of a limit on the parameters.
	imputationShare = 0.25
	// A positive input is imputed by its logarithm if that gains this much log likelihood a row.
	// It would bend a straight relation otherwise.
	logGain = 0.1
	// A gap has an indicator if the squared z score of its rows' errors passes this, after Bonferroni's allowance. That is 1 chance in 100.
	signalScore = 6.6
	// It also has one if so much of the input's variance is unknown that its filled value misleads,
	// and it has this many gaps for each feature to learn that from.
	mostlyUnknown, gapsPerFeature = 0.75, 8
)

// ModelGaps gives the survey's model an imputation, if any of its numbers are missing, and indicators of the gaps that say something.
// The imputation never sees the targets. MaxParams is the most that the model may have, or 0.
func (s *Survey) ModelGaps(ctx context.Context, m *spec.Model, maxParams int) {
	if !slices.ContainsFunc(m.Inputs, hasMissingNumbers) {
		return
	}
	unknown := s.impute(ctx, m, maxParams)
	rows := NewCoder(m).Rows(network.Rows{}, s.Sample.Inputs(), s.Sample.Targets())
	errors, tests := linearErrors(rows), float64(len(unknown)*len(m.Outputs))
	var indicators []spec.Feature
	for i, d := range m.Inputs {
		if !hasMissingNumbers(d) {
			continue
		}
		gaps := s.gaps(i)
		misleads := unknown[i] > mostlyUnknown && gaps >= gapsPerFeature*len(m.Features)
		signals := gapScore(s.inputs.Planes(s.Sample.Inputs(), i).Row(0), errors) > signalScore+2*math.Log(tests)
		if misleads || signals || slices.Equal(d.Low, d.High) {
			share := float64(gaps) / float64(s.Rows)
			scaling := spec.Scaling{Column: i, Part: spec.Missing, Center: [2]float64{share}, Scale: 1}
			indicators = append(indicators, spec.Feature{Scaling: s.style.apply(scaling)})
		}
	}
	factors := slices.IndexFunc(m.Features, func(f spec.Feature) bool { return f.Part == spec.Number })
	if factors < 0 {
		factors = len(m.Features)
	}
	m.Features = slices.Insert(m.Features, factors, indicators...)
}

func hasMissingNumbers(d spec.Domain) bool { return d.Gaps && d.Levels == nil }

// gaps counts the rows that lack a numeric input.
func (s *Survey) gaps(input int) int { return s.Rows - s.inputs.moments[s.inputs.starts[input]].count }

// impute sets the model's imputation, and returns the share of each gappy input's variance that it leaves unknown.
func (s *Survey) impute(ctx context.Context, m *spec.Model, maxParams int) (unknown map[int]float64) {
	sample := network.Gather(s.Sample.Inputs(), validate.Thin(network.Span(0, s.Sample.Inputs().Cols), imputationRows))
	variables := s.variables(sample)
	planes := simd.NewMat(len(variables), sample.Cols)
	var gappy []int
	for j := range variables {
		v := &variables[j]
		for row, x := range sample.Row(s.inputs.plane(v.Column, v.Part)) {
			planes.Set(j, row, standardised(v, x))
		}
		if m.Inputs[v.Column].Gaps {
			gappy = append(gappy, j)
		}
	}
	most := min(mostLatents, len(variables)-1)
	for maxParams > 0 && most > 0 && float64(spec.ImputationParams(len(variables), most)) > imputationShare*float64(maxParams) {
		most--
	}
	fitted := latent.Fit(ctx, planes, gappy, most)
	unknown = map[int]float64{}
	for j, v := range variables {
		hasGaps, noise := m.Inputs[v.Column].Gaps, math.Sqrt(fitted.Noise[j])
		if hasGaps {
			unknown[v.Column] = max(unknown[v.Column], fitted.Unexplained[j])
		}
		v.Center += v.Scale * fitted.Mean[j]
		v.Scale *= noise
		for a := range fitted.Loadings.Cols {
			v.Loadings = append(v.Loadings, fitted.Loadings.At(j, a)/noise)
		}
		if hasGaps || v.Loadings != nil {
			m.Imputation = append(m.Imputation, v)
		}
	}
	return unknown
}

// variables standardises each part of the numeric inputs that varies or has gaps.
func (s *Survey) variables(sample simd.Mat) (variables spec.Imputation) {
	parts := map[dataset.Kind][]spec.Part{dataset.Real: {spec.Whole}, dataset.Complex: {spec.Re, spec.Im}}
	for i, field := range s.inputs.Fields {
		for _, part := range parts[field.Kind] {
			p := s.inputs.plane(i, part)
			all := s.inputs.moments[p]
			scale := standardise(part, []moments{all}).Scale
			v := spec.Variable{Column: i, Part: part, Low: all.low, High: all.high, Center: all.mean, Scale: cmp.Or(scale, 1)}
			if part == spec.Whole && all.low > 0 {
				preferLog(&v, Present(sample.Row(p)))
			}
			if scale > 0 || s.gaps(i) > 0 {
				variables = append(variables, v)
			}
		}
	}
	return variables
}

// Present returns a copy of some values without their gaps.
func Present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// presentWeights returns the weights, if there are any, of the values that are not gaps.
func presentWeights(values, weights []float64) (kept []float64) {
	for i, weight := range weights {
		if !math.IsNaN(values[i]) {
			kept = append(kept, weight)
		}
	}
	return kept
}

// preferLog reads a variable by its logarithm if some of its values are clearly likelier as lognormal than as normal. It overwrites them.
func preferLog(v *spec.Variable, values []float64) {
	if len(values) == 0 || slices.Min(values) == slices.Max(values) {
		return
	}
	var plain, logs moments
	scratch := make([]float64, len(values))
	plain.add(values, nil, scratch)
	Unlink(values, values, spec.Exp)
	logs.add(values, nil, scratch)
	if logs.variance > 0 && math.Log(plain.variance/logs.variance)/2-logs.mean > logGain {
		v.Log, v.Center, v.Scale = true, logs.mean, math.Sqrt(logs.variance)
	}
}

// linearErrors returns what a ridge regression on the features leaves of the outputs, with a mean of 0.
func linearErrors(rows network.Rows) simd.Mat {
	gram, weights := simd.NewMat(rows.X.Rows, rows.X.Rows), simd.NewMat(rows.Y.Rows, rows.X.Rows)
	simd.GramAdd(gram, rows.X)
	for p := range gram.Rows {
		// Each feature is shrunk as by one row for every feature, so that many of them cannot explain everything.
		gram.Set(p, p, cmp.Or(gram.At(p, p)*(1+float64(gram.Rows)/float64(rows.Len())), 1))
	}
	errors := rows.Y.Clone()
	if linalg.Cholesky(gram) {
		simd.MulAddT(weights, rows.Y, rows.X)
		for k := range weights.Rows {
			linalg.SolveCholesky(gram, weights.Row(k))
		}
		simd.MulSub(errors, weights, rows.X)
	}
	for k, mean := range network.Mean(errors) {
		simd.Affine(errors.Row(k), errors.Row(k), -mean, 1, 0)
	}
	return errors
}

// gapScore returns the largest squared z score, among planes of errors,
// of the difference between the rows that lack a value and the others.
func gapScore(values []float64, errors simd.Mat) (largest float64) {
	var gaps []int
	for row, x := range values {
		if math.IsNaN(x) {
			gaps = append(gaps, row)
		}
	}
	if len(gaps) == 0 || len(gaps) == len(values) {
		return 0
	}
	count, lacking := float64(len(gaps)), network.Gather(errors, gaps)
	variances, squares := network.MeanSquares(errors), network.MeanSquares(lacking)
	for k, mean := range network.Mean(lacking) {
		// A gap makes its row's error larger, and that alone is no signal.
		if variance := max(variances[k], squares[k]-mean*mean); variance > 0 {
			largest = max(largest, count*mean*mean/(variance*(1-count/float64(len(values)))))
		}
	}
	return largest
}
