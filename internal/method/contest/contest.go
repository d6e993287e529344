// Package contest fits what may be a frequency response both by poles and by a race, and keeps the staircase that predicts better.
package contest

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/poles"
	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

type contest struct {
	search.Problem
	poles *poles.Climb
	// race is nil if the problem is too large for one.
	race  search.Judge
	stage stage
}

type stage struct{ PolesEnded, Raced bool }

// New returns a contest on a problem that has a response.
func New(p search.Problem) (search.Search, error) {
	climb, err := poles.NewClimb(p)
	if err != nil {
		return nil, err
	}
	c := &contest{Problem: p, poles: climb}
	if rest := withoutResponse(p); race.Suits(&rest) {
		racer, err := race.New(rest)
		if err != nil {
			return nil, err
		}
		c.race = racer.(search.Judge)
	}
	return c, nil
}

// withoutResponse returns the problem without the feature that only poles read.
func withoutResponse(p search.Problem) search.Problem {
	planes, scan := network.Complex.Len(p.Response.Feature), p.Scan
	narrow := func(rows network.Rows) network.Rows {
		if rows.Len() > 0 {
			rows.X = rows.X.RowRange(0, planes)
		}
		return rows
	}
	p.Response, p.Rows, p.Validation = nil, narrow(p.Rows), narrow(p.Validation)
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			for rows, err := range scan(ctx) {
				if !yield(narrow(rows), err) {
					return
				}
			}
		}
	}
	return p
}

func (c *contest) Step(ctx context.Context) (more bool, err error) {
	if c.stage.PolesEnded {
		more, err = c.race.Step(ctx)
		c.stage.Raced = c.stage.Raced || err == nil
		return more, err
	}
	if more, err = c.poles.Step(ctx); more || err != nil {
		return more, err
	}
	c.stage.PolesEnded = true
	// Users of network parameters want poles, so those are raced only if something could predict better.
	return c.race != nil && (c.Response.Layout == nil || !c.poles.LeavesNoise()), nil
}

// A finalist is the stair that a search would choose.
type finalist struct {
	rmse   float64
	params int
}

func (c *contest) finalist(stairs []search.Stair, units int) finalist {
	stair := search.WithUnits(stairs, units)
	if stair.HeldOut == nil {
		return finalist{rmse: math.Inf(1)}
	}
	return finalist{math.Sqrt(search.TotalError(stair.HeldOut)), c.Params(stair.Net)}
}

// raceWins reports whether the race has the smaller of two models that are about as good, or else the better.
func (c *contest) raceWins() bool {
	if !c.stage.Raced {
		return false
	}
	byPoles, byRace := c.finalist(c.poles.Stairs(), c.poles.Verdict().Units), c.finalist(c.raceStairs(), c.race.Verdict().Units)
	if byRace.params < byPoles.params {
		return byRace.rmse <= validate.Margin*byPoles.rmse
	}
	return validate.Margin*byRace.rmse < byPoles.rmse
}

// raceStairs returns the race's, with their derived features numbered after the one that it does not see.
func (c *contest) raceStairs() []search.Stair {
	stairs := slices.Clone(c.race.Stairs())
	for i := range stairs {
		stairs[i].Blocks = encode.Renumber(stairs[i].Blocks, func(feature int) int {
			if feature >= c.Response.Feature {
				return feature + 1
			}
			return feature
		})
	}
	return stairs
}

func (c *contest) Stairs() []search.Stair {
	if c.raceWins() {
		return c.raceStairs()
	}
	return c.poles.Stairs()
}

func (c *contest) Verdict() search.Verdict {
	byPoles := c.poles.Verdict()
	if !c.raceWins() {
		return byPoles
	}
	v := c.race.Verdict()
	if held := search.WithUnits(c.poles.Stairs(), byPoles.Units).HeldOut; held != nil && c.Response.Layout != nil {
		v.Notes = append(v.Notes, fmt.Sprintf("poles did no better, with a held-out RMSE of %.3g; --unit pole gives that model, which a circuit simulator can run",
			c.RMSE(held.Errors)))
	}
	return v
}

// Latest implements search.Mixed.
func (c *contest) Latest() int {
	if c.stage.Raced {
		return c.race.(search.Mixed).Latest()
	}
	return c.poles.Latest()
}

func (c *contest) State() any {
	parts := search.Parts{&c.stage, c.poles.State()}
	if c.race != nil {
		parts = append(parts, c.race.State())
	}
	return parts
}
