package report

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// A check is a finding about the fit. docs/report.md gives the rules.
type check struct {
	Warning     bool
	Title, Text string
}

// Errors below these shares of a target's spread are rounding, and too slight for their shape to matter.
const roundingShare, slightShare = 1e-6, 0.01

// verdict returns a check that passed or failed. The advice is for one that failed.
func verdict(warning bool, passed, failed, finding, advice string) *check {
	if warning {
		return &check{true, failed, finding + " " + advice}
	}
	return &check{false, passed, finding}
}

// checks lists the findings, warnings first. A check that has nothing to go by is nil, and is left out.
func (r *report) checks() (checks []check) {
	found := []*check{r.checkUnseen()}
	if r.Classes() != nil {
		found = append(found, r.checkSeparation(), r.checkRecall(), r.checkCalibration(), r.checkOverfit(r.targets[0]), r.checkEstimate(r.targets[0]))
	} else {
		targets := r.weakestFirst()
		for _, run := range []func(column) *check{r.checkSkill, r.checkOverfit, r.checkEstimate, r.checkBias, r.checkCoverage} {
			found = append(found, r.worstOf(targets, run))
		}
		found = append(found, r.worstOf(targets[:min(len(targets), mostTargets)], r.checkPattern), r.checkOutliers())
	}
	for _, c := range append(found, r.checkRange(), r.checkPassivity()) {
		if c != nil {
			checks = append(checks, *c)
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(checks, func(a, b check) int { return cmp.Compare(rank[a.Warning], rank[b.Warning]) })
	return checks
}

// worstOf returns a check's first warning among some targets, or else its first finding.
func (r *report) worstOf(targets []column, run func(column) *check) (first *check) {
	for _, target := range targets {
		c := run(target)
		if c == nil {
			continue
		}
		if len(r.targets) > 1 {
			c.Text = target.Name + ": " + c.Text
		}
		if c.Warning {
			return c
		}
		first = cmp.Or(first, c)
	}
	return first
}

func (r *report) isTried() bool { return r.test != nil || r.stair.HeldOut != nil }

func (r *report) checkUnseen() *check {
	if r.isTried() {
		return nil
	}
	return &check{true, "Not tried on unseen rows", "Every figure here is from the training rows, which flatter a model. Give it test data."}
}

// unlessFlattered drops a tick that rests on the training rows alone.
func (r *report) unlessFlattered(c *check) *check {
	if c.Warning || r.isTried() {
		return c
	}
	return nil
}

const skillAdvice = "The inputs may not determine the target, or it may be too rough for a smooth model."

func (r *report) checkSkill(target column) *check {
	share, rows := r.explained(target)
	variance := "the variance"
	if target.isRelative {
		variance += " of the logarithm"
	}
	finding := fmt.Sprintf("It explains %s of %s on %s rows.", percent(share), variance, rows)
	if share <= 0 {
		finding = fmt.Sprintf("It does no better than the mean on %s rows.", rows)
	}
	return r.unlessFlattered(verdict(share < 0.5, "Explains the target", "Explains little", finding, skillAdvice))
}

// exceeds reports whether an error is more than a factor above another, by enough to matter and not by chance.
func (r *report) exceeds(target column, a, b, factor float64, rows int) bool {
	if r.Classes() != nil {
		return a > factor*b && a-b > max(0.01, 3*math.Sqrt((a+b)/2/float64(rows)))
	}
	return a > (factor+2/math.Sqrt(float64(rows)))*b && a > roundingShare*target.spread
}

func (r *report) compare(target column, a, b float64, rowsA, rowsB string) string {
	if r.Classes() != nil {
		return fmt.Sprintf("%s of %s rows get the wrong label, and %s of %s rows.", percent(a), rowsA, percent(b), rowsB)
	}
	if r.Signal != nil && len(r.targets) == 1 {
		return fmt.Sprintf("The NMSE is %s on %s samples, and %s on %s samples.", decibels(r.nmse(a*a)), rowsA, decibels(r.nmse(b*b)), rowsB)
	}
	return fmt.Sprintf("The %s is %s on %s rows, and %s on %s rows.", target.measure(), target.spellError(a), rowsA, target.spellError(b), rowsB)
}

func (r *report) checkOverfit(target column) *check {
	e := r.errorRates(target)
	unseen, kind, rows := e.heldOut, "held-out", r.Rows
	if math.IsNaN(unseen) && r.test != nil {
		unseen, kind, rows = e.test, "test", r.test.Rows
	}
	if math.IsNaN(unseen+e.train) || r.isConstant() {
		return nil
	}
	return verdict(r.exceeds(target, unseen, e.train, 2, rows), "No serious overfitting", "Much closer on the training rows",
		r.compare(target, unseen, e.train, kind, "training"), "Expect the larger error. More rows would narrow the gap.")
}

func (r *report) checkEstimate(target column) *check {
	e := r.errorRates(target)
	if math.IsNaN(e.test + e.heldOut) {
		return nil
	}
	return verdict(r.exceeds(target, e.test, e.heldOut, 1.3, r.test.Rows), "The test bears out the estimate", "The test is worse than expected",
		r.compare(target, e.test, e.heldOut, "test", "held-out"),
		"The test rows may differ from the training rows, or those may not be independent (see --group).")
}

func (r *report) checkBias(target column) *check {
	const share = 0.3
	const fewest = 10 // no mean of fewer is 3 standard errors from 0
	if r.test == nil || r.test.Rows < fewest {
		return nil
	}
	bias, size := r.test.misses[target.index]/complex(r.test.weight, 0), r.test.rate(target)
	allowed := max(share, 3/math.Sqrt(float64(r.test.Rows))) * size
	if promised := r.errorRates(target).heldOut; promised > size { // an offset that is small beside that is no surprise
		allowed = max(allowed, share*promised)
	}
	if target.isRelative { // the model predicts the mean, whose logarithm is this far above the mean logarithm
		allowed += size * size / 2
	}
	finding := fmt.Sprintf("The mean test residual is %s, and the %s %s.", target.spellMiss(bias, 2), target.measure(), target.spellError(size))
	return verdict(cmplx.Abs(bias) > allowed && size > roundingShare*target.spread, "No offset", "The predictions are offset",
		finding, "Something may have drifted since the training rows.")
}

// checkCoverage needs test rows, since the intervals were made to cover the held-out ones.
func (r *report) checkCoverage(target column) *check {
	if r.radii == nil || r.test == nil {
		return nil
	}
	rows := float64(r.test.Rows)
	share := float64(r.test.covered[target.index]) / rows
	return verdict(share < level-max(0.03, 3*math.Sqrt(level*(1-level)/rows)), "The intervals hold", "The intervals are too narrow",
		fmt.Sprintf("The 95%% interval covers %s of the test rows.", percent(share)), "Do not rely on it for rows like these.")
}

func (r *report) checkRange() *check {
	if r.test == nil {
		return nil
	}
	// A new row from the same source passes one of an input's two extremes this often.
	chance := 2 * float64(r.model.InputWidth()) / float64(r.Rows+1)
	rows := float64(r.test.Rows)
	return verdict(float64(r.test.outside) > max(0.05*rows, 2*chance*rows+2), "No unusual extrapolation", "Outside the training range",
		fmt.Sprintf("%s of %s test rows have an input beyond the range that was fitted.", grouped(r.test.outside), grouped(r.test.Rows)),
		"The model is guessing there.")
}
