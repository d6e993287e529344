package report

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/spec"
)

// A check is a finding about the fit. docs/report.md gives the rules.
type check struct {
	Warning     bool
	Title, Text string
}

// verdict returns a check that passed or failed. The advice is for one that failed.
func verdict(warning bool, passed, failed, finding, advice string) []check {
	if warning {
		return []check{{true, failed, finding + " " + advice}}
	}
	return []check{{false, passed, finding}}
}

// checks lists the findings, warnings first.
func (r *report) checks() []check {
	checks := slices.Concat(
		r.checkUnseen(), r.worstTarget(r.checkSkill), r.worstTarget(r.checkOverfit), r.worstTarget(r.checkEstimate), r.worstTarget(r.checkBias),
		r.worstTarget(r.checkCoverage), r.checkRange(), r.checkOutliers(),
	)
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(checks, func(a, b check) int { return cmp.Compare(rank[a.Warning], rank[b.Warning]) })
	return checks
}

// worstTarget returns a check's first warning, or else its finding on the weakest target.
func (r *report) worstTarget(run func(t int) []check) []check {
	target := r.weakest()
	checks := run(target.index)
	for _, other := range r.targets {
		if len(checks) == 0 || checks[0].Warning {
			break
		}
		if found := run(other.index); found[0].Warning {
			target, checks = other, found
		}
	}
	if len(checks) > 0 && len(r.targets) > 1 {
		checks[0].Text = target.Name + ": " + checks[0].Text
	}
	return checks
}

func (r *report) checkUnseen() []check {
	if r.test != nil || r.stair.HeldOut != nil {
		return nil
	}
	return []check{{true, "Not tried on unseen rows", "Every figure here is from the training rows, which flatter a model. Give it test data."}}
}

func (r *report) checkSkill(t int) []check {
	const advice = "The inputs may not determine the target, or it may be too rough for a smooth model."
	if r.Classes() == nil {
		share, rows := r.explained(t)
		finding := fmt.Sprintf("It explains %s of the variance on %s rows.", percent(share), rows)
		if share <= 0 {
			finding = fmt.Sprintf("It does no better than the mean on %s rows.", rows)
		}
		return verdict(share < 0.5, "Explains the target", "Explains little", finding, advice)
	}
	s := r.fairest()
	c, rows := spec.Classified{Accuracy: s.Accuracy, Commonest: s.Commonest, AUC: s.AUC}, s.role
	if held := r.stair.HeldOut; r.test == nil && held != nil {
		c, rows = held.Classified, "held-out"
		c.Commonest = cmp.Or(c.Commonest, s.Commonest)
	}
	finding := fmt.Sprintf("It labels %s of %s rows right, where always naming the commonest class gets %s.", percent(c.Accuracy), rows, percent(c.Commonest))
	confuses := 1-c.Accuracy > (1-c.Commonest)/2
	if c.AUC != nil { // a rare class is seldom the likeliest, however well it is told apart
		const fairAUC = 0.8
		finding += fmt.Sprintf(" Its AUC is %.3f.", *c.AUC)
		confuses = confuses && *c.AUC < fairAUC
	}
	return verdict(confuses, "Tells the classes apart", "Often confuses the classes", finding, advice)
}

// exceeds reports whether an error is more than a factor above another, by enough to matter and not by chance.
func (r *report) exceeds(t int, a, b, factor float64, rows int) bool {
	if r.Classes() != nil {
		return a > factor*b && a-b > max(0.01, 3*math.Sqrt((a+b)/2/float64(rows)))
	}
	return a > (factor+2/math.Sqrt(float64(rows)))*b && a > 1e-6*r.spreads[t]
}

func (r *report) compare(a, b float64, rowsA, rowsB string) string {
	if r.Classes() != nil {
		return fmt.Sprintf("%s of %s rows get the wrong label, and %s of %s rows.", percent(a), rowsA, percent(b), rowsB)
	}
	return fmt.Sprintf("The RMSE is %.3g on %s rows, and %.3g on %s rows.", a, rowsA, b, rowsB)
}

func (r *report) checkOverfit(t int) []check {
	e := r.errorRates(t)
	unseen, kind, rows := e.heldOut, "held-out", r.Rows
	if math.IsNaN(unseen) && r.test != nil {
		unseen, kind, rows = e.test, "test", r.test.Rows
	}
	if math.IsNaN(unseen + e.train) {
		return nil
	}
	return verdict(r.exceeds(t, unseen, e.train, 2, rows), "No sign of overfitting", "Much closer on the training rows",
		r.compare(unseen, e.train, kind, "training"), "Expect the larger error. More rows would narrow the gap.")
}

func (r *report) checkEstimate(t int) []check {
	e := r.errorRates(t)
	if math.IsNaN(e.test + e.heldOut) {
		return nil
	}
	return verdict(r.exceeds(t, e.test, e.heldOut, 1.3, r.test.Rows), "The test bears out the estimate", "The test is worse than expected",
		r.compare(e.test, e.heldOut, "test", "held-out"), "The test rows may differ from the training rows, or those may not be independent (see --group).")
}

func (r *report) checkBias(t int) []check {
	if r.test == nil || r.Classes() != nil {
		return nil
	}
	rows := float64(r.test.Rows)
	bias, rmse := r.test.residual[t]/complex(rows, 0), r.test.Targets[t].RMSE
	return verdict(cmplx.Abs(bias) > max(0.3, 3/math.Sqrt(rows))*rmse && rmse > 1e-6*r.spreads[t], "No offset", "The predictions are offset",
		fmt.Sprintf("The mean test residual is %s, beside an RMSE of %.3g.", r.targets[t].spell(bias, 2), rmse), "Something may have drifted since the training rows.")
}

func (r *report) checkCoverage(t int) []check {
	if r.radii == nil || r.test == nil {
		return nil
	}
	rows := float64(r.test.Rows)
	share := float64(r.test.covered[t]) / rows
	return verdict(share < level-max(0.03, 3*math.Sqrt(level*(1-level)/rows)), "The intervals hold", "The intervals are too narrow",
		fmt.Sprintf("The 95%% interval covers %s of the test rows.", percent(share)), "Do not rely on it for rows like these.")
}

func (r *report) checkRange() []check {
	if r.test == nil {
		return nil
	}
	// A new row from the same source passes one of an input's two extremes this often.
	chance := 2 * float64(r.model.InputWidth()) / float64(r.Rows+1)
	rows := float64(r.test.Rows)
	return verdict(float64(r.test.outside) > max(0.05*rows, 2*chance*rows+2), "Little or no extrapolation", "Outside the training range",
		fmt.Sprintf("%s of %s test rows have an input beyond the range that was fitted.", grouped(r.test.outside), grouped(r.test.Rows)), "The model is guessing there.")
}

func (r *report) checkOutliers() []check {
	const fewest = 50
	s := r.fairest()
	if r.Classes() != nil || s.Rows < fewest || s.loss < 1e-12*float64(s.Rows) {
		return nil
	}
	worst, share := s.worst[:min(len(s.worst), max(2, s.Rows/100))], 0.0
	for _, e := range worst {
		share += e.loss / s.loss
	}
	return verdict(share > 0.5, "No rows dominate the error", "A few rows dominate the error",
		fmt.Sprintf("The worst %d %s rows hold %s of the squared error.", len(worst), s.role, percent(share)), "They are listed at the end, and are either mistakes or places where the model is weak.")
}
