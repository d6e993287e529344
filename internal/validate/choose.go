package validate

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/metric"
)

// A Candidate is a fit of one size, as the choice sees it.
type Candidate struct {
	// Constant says that it predicts the mean, and Linear that it has linear terms alone.
	Constant, Linear bool
	// Params counts the real numbers that the training rows determine, and Loss is its loss on each of those rows.
	Params, Loss float64
	// Poles says that its units have poles.
	Poles bool
	// Scores has the loss on each held-out row. It is nil if there are none, or if the fit overflows on one.
	Scores []float64
}

// HeldOutLoss returns the sum of the scores, or +Inf if there are none.
func (c *Candidate) HeldOutLoss() float64 {
	if sum := metric.Sum(c.Scores); c.Scores != nil && !math.IsNaN(sum) {
		return sum
	}
	return math.Inf(1)
}

// A Rule has what a method may set in the choice of size.
type Rule struct {
	// Values counts the real numbers that the candidates were fitted to. It is 0 if their Params are unknown, and then only held-out rows count.
	Values int
	// Finest gives up the Margin, where small gains are what the user is after.
	Finest bool
	// Exact is a training loss that arithmetic could hardly improve.
	Exact float64
	// Noise is 0 for squared error, whose scale the loss itself shows. A deviance has a known one: Noise is what a parameter takes from it by chance, times Values.
	Noise float64
	// Slight is a deviance on each row that is not worth a larger model, though it may be a large share of next to none.
	Slight float64
}

// Margin is how much worse than the best a smaller candidate may be, and still be chosen.
const Margin = 1.01

// A Choice has the places of the candidate to use, and of the one with the lowest held-out loss.
type Choice struct{ Chosen, Lowest int }

// Choose picks among candidates, which are in order of size. Held-out rows say which are in question.
// Among those the training rows say more, since every row counts there and no fold's search adds its luck.
func (p *Plan) Choose(candidates []Candidate, rule Rule) Choice {
	losses := make([]float64, len(candidates))
	for i := range candidates {
		losses[i] = candidates[i].HeldOutLoss()
	}
	lowest := slices.Index(losses, slices.Min(losses))
	if math.IsInf(losses[lowest], 1) {
		return Choice{}
	}
	merits := slices.Clone(losses)
	for i := 0; i < len(candidates) && rule.Values > 0; i++ {
		merits[i] = math.MaxFloat64
		if i == lowest || p.inQuestion(&candidates[i], &candidates[lowest], i < lowest) {
			merits[i] = rule.akaike(&candidates[i])
		}
	}
	chosen, best := lowest, slices.Min(merits)
	if !rule.Finest {
		best *= Margin
	}
	for i, c := range candidates {
		exact := i < lowest && c.Loss <= rule.Exact && c.Scores != nil
		if exact || best < math.MaxFloat64 && merits[i] <= best {
			chosen = i
			break
		}
	}
	return Choice{p.unlessNoise(candidates, chosen), lowest}
}

// FitsExactly reports whether a candidate meets the rows, and with too few parameters to have memorised them.
func (r Rule) FitsExactly(c *Candidate) bool {
	return c.Loss <= r.Exact && 2*c.Params <= float64(r.Values)
}

// Smallest picks among candidates of different families, which are in order of size. Their training losses
// do not compare, so it takes the first whose held-out RMSE is within the Margin of the lowest.
func (p *Plan) Smallest(candidates []Candidate, rule Rule) (place int) {
	lowest := 0
	for i := range candidates {
		if candidates[i].HeldOutLoss() < candidates[lowest].HeldOutLoss() {
			lowest = i
		}
	}
	limit := Margin * Margin * candidates[lowest].HeldOutLoss()
	if rule.Noise > 0 { // users are shown the log loss itself, and not its root
		limit = limit/Margin + rule.Slight*float64(p.Held.Len())
	}
	if math.IsInf(limit, 1) {
		return 0
	}
	chosen := slices.IndexFunc(candidates, func(c Candidate) bool {
		return c.HeldOutLoss() <= limit || c.Scores != nil && rule.FitsExactly(&c)
	})
	return p.unlessNoise(candidates, chosen)
}

// inQuestion reports whether the held-out rows leave a candidate in the running, beside the one that does best on them.
func (p *Plan) inQuestion(c, lowest *Candidate, smaller bool) bool {
	// Two fits of nearly one training loss are nearly one function. Their folds differ by luck, which no standard error shows.
	const alike, plainlyWorse = 1.2, 2
	return !p.ClearlyWorse(c, lowest, 1) || smaller && c.Loss < alike*lowest.Loss && c.HeldOutLoss() < plainlyWorse*lowest.HeldOutLoss()
}

// akaike estimates a candidate's loss on new rows from that on the training ones.
func (r Rule) akaike(c *Candidate) float64 {
	price := 2.0
	if c.Poles { // one can be set beside any row, and so gets far more from noise
		price = 8
	}
	return r.Penalised(max(c.Loss, r.Exact), price, c.Params)
}

// Penalised is the function of that name for the rule's loss.
func (r Rule) Penalised(loss, price, params float64) float64 {
	if r.Noise == 0 {
		return Penalised(loss, price, params, r.Values)
	}
	return loss + r.Noise*math.Log(Penalised(1, price, params, r.Values))
}

// Penalised returns a training loss with a price on each parameter, as in an information criterion. The penalty has Hurvich and
// Tsai's factor, which grows without bound as the parameters come near the number of values that they fit.
func Penalised(loss, price, params float64, values int) float64 {
	if spare := float64(values) - params - 1; spare > 0 {
		return cmp.Or(loss, math.SmallestNonzeroFloat64) * math.Exp(price*params/spare)
	}
	return math.Inf(1)
}

// ClearlyWorse reports whether one candidate's held-out loss exceeds another's by more than some standard errors.
// They are of the same rows, so the standard error is that of their differences, specimen by specimen.
func (p *Plan) ClearlyWorse(c, other *Candidate, standardErrors float64) bool {
	if c.Scores == nil || other.Scores == nil {
		return c.Scores == nil
	}
	differences, rows := make([]float64, slices.Max(p.clusters)+1), make([]float64, slices.Max(p.clusters)+1)
	for row, cluster := range p.clusters {
		differences[cluster] += c.Scores[row] - other.Scores[row]
		rows[cluster]++
	}
	excess, scatter, count := metric.Sum(differences), 0.0, 0.0
	for cluster, difference := range differences {
		deviation := difference - excess*rows[cluster]/float64(len(p.clusters))
		scatter += deviation * deviation
		count += min(1, rows[cluster])
	}
	return count > 1 && !(excess <= standardErrors*math.Sqrt(scatter*count/(count-1)))
}
