package race

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A sieve is a race on rows of which a few have targets far from all the others'. Those may be
// a peak or a pole, so it races on all the rows. If they then prove to be beyond any network, it races again without them.
type sieve struct {
	fences    []fence
	wild      []int
	all, tame *racer
	// The tame race's targets are the problem's less centres, over scales, by plane.
	centres, scales []float64
	state           struct {
		Tamed bool
		Race  state
	}
}

// sift returns a sieve around a race, or the race itself if no target is far out.
func sift(all *racer) (search.Search, error) {
	p, s := all.problem, &sieve{all: all}
	f := p.Rows.Field
	for k := range p.Rows.Outputs() {
		s.fences = append(s.fences, findFence(f, f.Planes(p.Rows.Y, k, 1)))
	}
	var kept []int
	if kept, s.wild = s.part(p.Rows); s.wild == nil || len(s.wild) > len(kept) {
		return all, nil
	}
	// The wild values set the targets' scale, and the decay expects that of the others.
	y := network.Gather(p.Rows.Y, kept)
	s.centres = network.Mean(y)
	for plane, centre := range s.centres {
		simd.Affine(y.Row(plane), y.Row(plane), -centre, 1, 0)
	}
	for plane := range y.Rows {
		s.scales = append(s.scales, math.Sqrt(f.Planes(y, f.Count(plane), 1).SumSquares()/float64(y.Cols)))
		if s.scales[plane] == 0 {
			s.scales[plane] = 1
		}
	}
	p.Rows, p.Total, p.Specimens = s.tamed(p.Rows), p.Total-len(s.wild), p.Specimens.Select(kept)
	if p.Validation.Len() > 0 {
		p.Validation = s.tamed(p.Validation)
	}
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			for rows, err := range all.problem.Scan(ctx) {
				if err == nil {
					rows = s.tamed(rows)
				}
				if !yield(rows, err) {
					return
				}
			}
		}
	}
	var err error
	s.tame, err = newRacer(p)
	s.state.Race = all.state
	return s, err
}

// part lists the rows that are within every fence, and the others.
func (s *sieve) part(rows network.Rows) (kept, wild []int) {
	for row := range rows.Len() {
		inside := true
		for k, fence := range s.fences {
			inside = inside && (math.IsInf(fence.radius, 1) || cmplx.Abs(rows.Field.Sample(rows.Y, k, row)-fence.centre) <= fence.radius)
		}
		if inside {
			kept = append(kept, row)
		} else {
			wild = append(wild, row)
		}
	}
	return kept, wild
}

// tamed returns rows as the tame race sees them.
func (s *sieve) tamed(rows network.Rows) network.Rows {
	kept, _ := s.part(rows)
	rows = rows.Select(kept)
	for plane, centre := range s.centres {
		simd.Affine(rows.Y.Row(plane), rows.Y.Row(plane), -centre, 1/s.scales[plane], 0)
	}
	return rows
}

// spoiled reports whether the best network on all the rows misses a target's wild values by far, and they make most of its error.
// A pole can memorise any one value, so it is spoiled too if it misses them once they are held out, and fits the others badly.
func (s *sieve) spoiled() bool {
	const unexplained = 0.1
	t, rows := &s.state.Race.Tracks[0], s.all.problem.Rows
	f, wild := rows.Field, rows.Select(s.wild)
	stair := t.Rungs[choose(t.Rungs).chosen].Stair
	residuals := applyWarps(rows, s.all.warpsOf(t.Family)).Residuals(stair.Blocks)
	missed := network.Gather(residuals, s.wild)
	for k, fence := range s.fences {
		squares, spread := f.Planes(missed, k, 1).SumSquares(), 0.0
		for row := range wild.Len() {
			spread += math.Pow(cmplx.Abs(f.Sample(wild.Y, k, row)-fence.centre), 2)
		}
		others, scale := f.Planes(residuals, k, 1).SumSquares()-squares, s.scales[f.Len(k)]
		unfitted := squares > unexplained*spread && squares > others
		memorised := others > unexplained*scale*scale*float64(rows.Len()) &&
			(stair.HeldOut == nil || metric.Sum(stair.HeldOut.Errors[f.Len(k):f.Len(k+1)])*float64(stair.HeldOut.Rows) > unexplained*spread)
		if !math.IsInf(fence.radius, 1) && (unfitted || memorised) {
			return true
		}
	}
	return false
}

// racer returns the race that is under way.
func (s *sieve) racer() *racer {
	r := s.all
	if s.state.Tamed {
		r = s.tame
	}
	r.state = s.state.Race
	return r
}

func (s *sieve) Step(ctx context.Context) (more bool, err error) {
	r := s.racer()
	more, err = r.Step(ctx)
	if s.state.Race = r.state; err == nil && r.state.Climbed && !s.state.Tamed && s.spoiled() {
		s.state.Tamed, s.state.Race, more = true, s.tame.state, true
	}
	return more, err
}

func (s *sieve) State() any { return &s.state }

func (s *sieve) Stairs() []search.Stair {
	stairs := s.racer().Stairs()
	for i := 0; s.state.Tamed && i < len(stairs); i++ {
		s.rescale(&stairs[i])
	}
	return stairs
}

// rescale puts a tame stair in the problem's units, without changing what it shares with its rung.
func (s *sieve) rescale(stair *search.Stair) {
	times := func(values []float64) []float64 {
		scaled := make([]float64, len(values))
		simd.Times(scaled, values, s.scales)
		return scaled
	}
	stair.Blocks, stair.Errors = slices.Clone(stair.Blocks), times(times(stair.Errors))
	for j := range stair.Blocks {
		stair.Blocks[j].Out = times(stair.Blocks[j].Out)
	}
	simd.Axpy(stair.Blocks[0].Out, 1, s.centres) // the constant
	if stair.HeldOut == nil {
		return
	}
	held := *stair.HeldOut
	held.Errors, held.Radii = times(times(held.Errors)), slices.Clone(held.Radii)
	for k, radii := range held.Radii {
		held.Radii[k] = make([]float64, len(radii))
		simd.Scale(held.Radii[k], s.scales[s.all.problem.Rows.Field.Len(k)], radii)
	}
	stair.HeldOut = &held
}

func (s *sieve) Verdict() search.Verdict {
	v, p := s.racer().Verdict(), &s.all.problem
	if !s.state.Tamed {
		return v
	}
	v.HeldOutBy += ", leaving out a few rows with wild targets" // unlike the note, this stays with the model
	which := "a few rows have"
	if p.Total == p.Rows.Len() {
		if which = fmt.Sprintf("row %d of those read has", s.wild[0]+1); len(s.wild) > 1 {
			which = fmt.Sprintf("row %d of those read, and %d more, have", s.wild[0]+1, len(s.wild)-1)
		}
	}
	v.Notes = append(v.Notes, which+" a target far from all the others that no network predicts; the fit and its errors leave such rows out, unless you add --set wild=keep")
	return v
}
