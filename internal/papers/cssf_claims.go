package papers

import (
	"fmt"
	"slices"
)

// Where the paper judges by eye, "much better" is taken as a tenth of the
// error, and "much the same" as within a factor of 2.
const muchBetter, muchTheSame = 10, 2

func teacherClaims(runs cssfRuns, quick bool) []claim {
	older, newer := runs[cSSF11].best().Units, runs[cSSF13].best().Units
	claims := append(sharedClaims(runs),
		claim{"Both versions have their lowest test error at J = 4", fmt.Sprintf("at J = %d and %d", older, newer), older == 4 && newer == 4},
		faster(runs, cSSF11, "1.23"),
	)
	if quick {
		return claims
	}
	bfgs, ssf, size := runs[cBFGS].Stairs[3].Train, runs[cSSF13].Stairs[3].Train, runs[cBFGS].best().Units
	return append(claims,
		claim{"From J = 4, C-SSF is much better than C-BFGS", fmt.Sprintf("training MSE at J = 4: %.3g against %.3g", ssf, bfgs), muchBetter*ssf < bfgs},
		claim{"C-BFGS too has its lowest test error at J = 4", fmt.Sprint("at J = ", size), size == 4},
	)
}

func spiralsClaims(runs cssfRuns, quick bool) []claim {
	claims := append(sharedClaims(runs), faster(runs, cSSF11, "3.2"))
	if quick {
		return claims
	}
	bfgs, older, newer := runs[cBFGS].best(), runs[cSSF11].best(), runs[cSSF13].best()
	either := []int{12, 13}
	return append(claims,
		faster(runs, cBFGS, "2.3"),
		claim{"C-BFGS's training error rises at some sizes", rises(runs[cBFGS]), !runs[cBFGS].monotone()},
		claim{
			"Both versions have their lowest test error at J = 12 or 13", fmt.Sprintf("at J = %d and %d", older.Units, newer.Units),
			slices.Contains(either, older.Units) && slices.Contains(either, newer.Units),
		},
		claim{
			"Both extrapolate to (10, 13) better than C-BFGS",
			fmt.Sprintf("lowest test MSE: %.3g and %.3g against %.3g", older.Test, newer.Test, bfgs.Test), max(older.Test, newer.Test) < bfgs.Test,
		},
	)
}

// sharedClaims are those that the paper makes of both data sets.
func sharedClaims(runs cssfRuns) []claim {
	top := len(runs[cSSF11].Stairs) - 1
	bp, older, newer := runs[cBP].Stairs[top].Train, runs[cSSF11].Stairs[top].Train, runs[cSSF13].Stairs[top].Train
	return []claim{
		{
			"C-SSF's training error never rises", fmt.Sprintf("1.1 %s, 1.3 %s", rises(runs[cSSF11]), rises(runs[cSSF13])),
			runs[cSSF11].monotone() && runs[cSSF13].monotone(),
		},
		{
			"Versions 1.1 and 1.3 do much the same", fmt.Sprintf("training MSE at J = %d: %.3g and %.3g", top+1, older, newer),
			max(older, newer) < muchTheSame*min(older, newer),
		},
		{"C-BP does much worse", fmt.Sprintf("training MSE at J = %d: %.3g", top+1, bp), bp > muchBetter*newer},
	}
}

// faster compares version 1.3 with another method, over the sizes that both ran.
func faster(runs cssfRuns, method int, published string) claim {
	stairs := min(len(runs[method].Stairs), len(runs[cSSF13].Stairs))
	ratio := runs[method].seconds(stairs) / runs[cSSF13].seconds(stairs)
	return claim{
		fmt.Sprintf("Version 1.3 is faster than %s (%s times)", cssfNames[method], published),
		fmt.Sprintf("%.2f times, up to J = %d", ratio, stairs), ratio > 1,
	}
}

// risesAt lists the sizes whose training error is above the size below's.
func (r cssfRun) risesAt() (sizes []int) {
	for i, s := range r.Stairs[1:] {
		if s.Train > r.Stairs[i].Train {
			sizes = append(sizes, s.Units)
		}
	}
	return sizes
}

func (r cssfRun) monotone() bool { return r.risesAt() == nil }

func rises(r cssfRun) string {
	if r.monotone() {
		return "never rises"
	}
	return fmt.Sprint("rises at J in ", r.risesAt())
}
