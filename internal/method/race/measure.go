package race

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// blocks returns the mean of a lane's nets as one network.
func (c *climb) blocks(lane int, nets []varpro.Net) []network.Block {
	var blocks []network.Block
	for member, net := range nets[lane*c.members:][:c.members] {
		for j, block := range c.course.lanes[lane].data.Blocks(net) {
			simd.Scale(block.Out, 1/float64(c.members), block.Out)
			if member > 0 && block.Kind.Unit() == nil {
				simd.Axpy(blocks[j].Out, 1, block.Out)
			} else {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// measure sets a rung's stair from its followers.
func (c *climb) measure(r *rung) {
	whole := c.course.whole
	r.Stair = search.NewStair(c.course.lanes[whole].train, c.blocks(whole, r.Followers))
	r.Stair.Searches, r.Stair.Pruned = r.Lead.Searches, r.Lead.Pruned
	residuals := c.course.joinHeld(func(l int) simd.Mat { return c.course.lanes[l].held.Residuals(c.blocks(l, r.Followers)) })
	r.test(&c.problem, residuals, c.course.heldY)
	// Large errors beside a pole are to be expected. Elsewhere they are a fault of the network's.
	if !c.layer(c.track.Family).HasPoles() && r.Stair.HeldOut != nil {
		r.Usual = metric.Sum(r.Stair.HeldOut.Errors)
	}
	// A fold learns from fewer rows than the model, and so overstates its error. This is Burman's (1989) correction.
	if held := r.Stair.HeldOut; held != nil && len(c.plan.folds) > 0 {
		share := float64(len(c.plan.folds[0].Held)) / float64(c.problem.Rows.Len())
		for p, train := range r.Stair.Errors {
			held.Errors[p] -= share * max(0, held.Errors[p]-train)
		}
	}
}

// test sets a rung's held-out errors from its residuals on rows whose targets are y.
func (r *rung) test(p *search.Problem, residuals, y simd.Mat) {
	r.Stair.HeldOut, r.Held = p.Summarise(residuals, y), make([]float64, residuals.Cols)
	for plane := range residuals.Rows {
		for row, e := range residuals.Row(plane) {
			r.Held[row] += e * e
		}
	}
	r.Usual = trimmedMean(r.Held)
}

// keepDescending gives a rung its full size, and no more error than the one
// below. Where the search did no better, it is that one with idle units added.
func (c *climb) keepDescending(r, below *rung) {
	if !(metric.Sum(r.Stair.Errors) <= metric.Sum(below.Stair.Errors)) {
		r.standIn(below)
	}
	r.Stair.Units = r.Units * c.members
	idle := c.layer(c.track.Family).IdleBlock(c.problem.Rows.Outputs())
	r.Stair.Blocks = slices.Concat(r.Stair.Blocks, slices.Repeat([]network.Block{idle}, r.Stair.Units-network.CountUnits(r.Stair.Blocks)))
}

// measureAll replaces the training errors on the sample by those on all the rows.
func (r *racer) measureAll(ctx context.Context, t *track) error {
	rungs, p := t.Rungs, &r.problem
	sums, count := simd.NewMat(len(rungs), p.Rows.Y.Rows), 0
	for rows, err := range p.Scan(ctx) {
		if err != nil {
			return err
		}
		if rows.Len() == 0 {
			continue
		}
		rows, count = applyWarps(rows, r.warpsOf(t.Family)), count+rows.Len()
		means := parallel.Map(p.Pool, len(rungs), func(i int) []float64 { return search.NewStair(rows, rungs[i].Stair.Blocks).Errors })
		for i := range rungs {
			simd.Axpy(sums.Row(i), float64(rows.Len()), means[i])
		}
	}
	sums.Scale(1 / float64(count))
	for i := range rungs {
		rungs[i].Stair.Errors = sums.Row(i)
	}
	return nil
}
