package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/spec"
)

// classified returns how a classifier does on the fairest rows that there are, how many those are, and of which kind.
func (r *report) classified() (c spec.Classified, rows int, role string) {
	s, held := r.fairest(), r.stair.HeldOut
	if r.test != nil || held == nil {
		return spec.Classified{Accuracy: s.Accuracy, Commonest: s.Commonest, AUC: s.AUC}, s.Rows, s.role
	}
	c = held.Classified
	c.Commonest = cmp.Or(c.Commonest, s.Commonest)
	return c, held.Rows, "held-out"
}

func (r *report) checkSeparation() *check {
	const fairAUC, standardErrors = 0.8, 3
	c, rows, role := r.classified()
	finding := fmt.Sprintf("It labels %s of %s rows right, where always naming the commonest class gets %s.",
		percent(c.Accuracy), role, percent(c.Commonest))
	// By chance, the accuracy has a variance of p(1 - p)/n, and the AUC of about 1/(12np(1 - p)).
	variance := c.Commonest * (1 - c.Commonest)
	isGood := 1-c.Accuracy <= (1-c.Commonest)/2
	isClear := isGood && c.Accuracy-c.Commonest > standardErrors*math.Sqrt(variance/float64(rows))
	if c.AUC != nil { // a rare class is seldom the likeliest, however well it is told apart
		finding += fmt.Sprintf(" Its AUC is %.3f.", *c.AUC)
		isGood = isGood || *c.AUC >= fairAUC
		isClear = isClear || isGood && *c.AUC-0.5 > standardErrors/math.Sqrt(12*float64(rows)*variance)
	}
	if isGood && !isClear {
		return &check{true, "Too few rows to judge", finding + " Chance could do as well on so few rows of the other classes."}
	}
	return r.unlessFlattered(verdict(!isGood, "Tells the classes apart", "Often confuses the classes", finding, skillAdvice))
}

// checkRecall finds the class whose rows are most clearly given other labels, which a high accuracy can hide.
func (r *report) checkRecall() *check {
	const fewest, standardErrors = 5, 2
	s := r.fairest()
	weakest, right, rows, lowest := -1, 0, 0, math.Inf(1)
	for class, labels := range s.Confusion {
		total := metric.Sum(labels)
		hope := float64(labels[class])/float64(total) + standardErrors*0.5/math.Sqrt(float64(total))
		if total >= fewest && hope < lowest {
			weakest, right, rows, lowest = class, labels[class], total, hope
		}
	}
	isMissed := lowest < 0.5
	if weakest < 0 || r.isConstant() || !isMissed && (s == r.train || 2*right <= rows) {
		return nil
	}
	finding := fmt.Sprintf("%s of the %s %s rows of “%s” get their label.", grouped(right), grouped(rows), s.role, r.class(weakest))
	return verdict(isMissed, "No class is mostly missed", "A class is mostly missed", finding,
		"To find more of them, set a lower threshold on its probability (predict --scores).")
}

// checkCalibration sets the mean gap between the probabilities and how often they come true against what chance gives.
func (r *report) checkCalibration() *check {
	const fewest, allowed, standardErrors = 30, 0.05, 2
	s := r.fairest()
	if !r.HasProbabilities() || s == r.train || s.Rows < fewest || r.isConstant() && s.isOutOfFold {
		return nil
	}
	var gap, chance, weight float64
	for _, bin := range s.calibration() {
		gap += bin.weight * math.Abs(bin.kept-bin.promised)
		chance += bin.weight * math.Sqrt(bin.promised*(1-bin.promised)/float64(bin.rows))
		weight += bin.weight
	}
	isOff := gap > allowed*weight+standardErrors*chance
	if !isOff && gap > 2*allowed*weight { // the rows are too few to tell
		return nil
	}
	finding := fmt.Sprintf("On %s rows they are %.1f points from how often they come true, on average.", s.role, 100*gap/weight)
	return verdict(isOff, "The probabilities hold", "The probabilities are off", finding,
		"The classes' shares may differ from those in training, or the rows themselves.")
}
