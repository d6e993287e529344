package fit

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// A Result is a fitted model, and an account of the fit.
type Result struct {
	Model  *predict.Predictor
	Stairs []Summary
	Notes  []string
	// OutOfFold is the chosen stair's, or nil.
	OutOfFold *OutOfFold
	// State is set if one was to be kept, and has all the rows. Frame is the model without stairs that goes with it.
	State *instant.State
	Frame *spec.Model
}

// A Summary is a stair without its blocks, and the work that it took.
type Summary struct {
	spec.Stair
	Family           string
	Searches, Pruned int
	Time             time.Duration
}

// result makes a model of the search's stairs. If it was stopped, it may lack the size that was asked for.
func (j *Job) result(stopped bool) (*Result, error) {
	stairs, verdict := j.stairs(), j.verdict()
	want, top := j.options.MaxUnits, stairs[len(stairs)-1]
	if j.options.Exactly && top.Units == want {
		verdict.Units, verdict.Reason = want, "that size was asked for"
		if err := j.checkAffordable(top); err != nil {
			return nil, err
		}
	} else if j.options.Exactly && !stopped {
		return nil, fmt.Errorf("%d units were asked for, but method %s could place only %d on this data", want, j.method.name, top.Units)
	}
	description := j.describe(stairs, verdict)
	if err := description.Check(); err != nil {
		return nil, fmt.Errorf("the fit failed: %w", err)
	}
	if j.signal != nil {
		if err := j.signal.Check(description); err != nil {
			return nil, err
		}
		j.signal.Finish(description)
	}
	model := predict.New(description, verdict.Units)
	if j.inputs.Cols > 0 {
		model.Stair.Importance = model.Importance(j.inputs, j.problem.Pool)
	}
	j.giveIntervals(model, stairs)
	result := &Result{Model: model, Stairs: j.summarise(stairs), Notes: verdict.Notes}
	result.OutOfFold = j.outOfFold(search.WithUnits(stairs, verdict.Units))
	if keeper, ok := j.search.(instant.Keeper); ok && j.options.KeepState && keeper.Kept() != nil {
		result.State, result.Frame = keeper.Kept(), j.frame
	}
	return result, nil
}

func (j *Job) describe(stairs []search.Stair, verdict search.Verdict) *spec.Model {
	m := *j.frame
	m.Version = spec.Version // a state's frame may be older
	m.Chosen, m.Reason, m.HeldOutBy = verdict.Units, verdict.Reason, verdict.HeldOutBy
	if name := j.heldWeights(); name != "" && m.HeldOutBy != "" {
		m.HeldOutBy += ", weighted by " + name
	}
	m.Features = slices.Clone(m.Features)
	m.Outputs = slices.Clone(m.Outputs)
	for k, link := range verdict.Links {
		output := &m.Outputs[k]
		output.Center[0] += link.Center[0] * output.Scale
		output.Center[1] += link.Center[1] * output.Scale
		output.Scale, output.Tanh = output.Scale*link.Scale, true
	}
	// Stairs that share a basis, as those of a wide model do, store it once.
	places := map[string]int{}
	var key []byte
	for _, stair := range stairs {
		described := j.describeErrors(stair, verdict)
		described.Out = make([]float64, 0, len(stair.Blocks)*m.NumberLen()*len(m.Outputs))
		for _, block := range j.placeFeatures(&m, stair.Net) {
			key = appendBasis(key[:0], block.Basis)
			place, ok := places[string(key)]
			if !ok {
				place, places[string(key)] = len(m.Bases), len(m.Bases)
				basis := spec.Basis{Kind: string(block.Kind), Reads: block.Reads, Power: block.Power, Weights: block.Weights}
				m.Bases = append(m.Bases, basis)
			}
			described.Bases, described.Out = append(described.Bases, place), append(described.Out, block.Out...)
		}
		m.Stairs = append(m.Stairs, described)
	}
	if m.Classes() != nil {
		j.giveProbabilities(&m, stairs)
	}
	return &m
}

// heldWeights names the column that weighs the held-out rows, if one does.
func (j *Job) heldWeights() string {
	if j.options.Validation.Source != nil {
		return j.options.Validation.Weights
	}
	return j.frame.Schema.Weights
}

// placeFeatures adds to a model the derived features that a net reads, unless it has them, and returns the blocks that read them there.
func (j *Job) placeFeatures(m *spec.Model, net encode.Net) []network.Block {
	own := len(j.frame.Features)
	return encode.Renumber(net.Blocks, func(number int) int {
		if number <= own {
			return number
		}
		feature := net.Derived[number-own-1].Feature(j.frame)
		place := slices.IndexFunc(m.Features, func(f spec.Feature) bool { return f.Scaling == feature.Scaling && reflect.DeepEqual(f, feature) })
		if place < 0 {
			place, m.Features = len(m.Features), append(m.Features, feature)
		}
		return 1 + place
	})
}

// appendBasis appends bytes that only an equal basis has.
func appendBasis(key []byte, b network.Basis) []byte {
	key = binary.AppendUvarint(append(append(key, b.Kind...), 0, byte(b.Power)), uint64(len(b.Reads)))
	for _, feature := range b.Reads {
		key = binary.AppendUvarint(key, uint64(feature))
	}
	for _, weight := range b.Weights {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(weight))
	}
	return key
}

// describeErrors returns a stair without its blocks, with errors in the targets' units.
func (j *Job) describeErrors(stair search.Stair, verdict search.Verdict) spec.Stair {
	described := spec.Stair{Units: stair.Units, Params: j.params(stair, verdict), TrainMSE: j.coder.TargetErrors(stair.Errors)}
	described.TrainLogLoss, described.Worst = stair.LogLoss, stair.Worst
	if held := stair.HeldOut; held != nil {
		mse := j.coder.TargetErrors(held.Errors)
		described.HeldOut = &spec.HeldOut{Rows: held.Rows, MSE: mse, Relative: held.Relative, Classified: held.Classified.Classified, Coverage: held.Coverage}
		for k, radii := range held.Radii {
			described.HeldOut.Radii = append(described.HeldOut.Radii, validate.RoundedUp(radii, j.frame.Outputs[k].Scale))
		}
	}
	j.addFloor(&described)
	return described
}

func (j *Job) params(stair search.Stair, verdict search.Verdict) int {
	f := j.problem.Rows.Field
	count := j.problem.Params(stair.Net) + search.CountLinkParams(f, verdict.Links)
	if signal := j.problem.Signal; signal != nil && stair.Units > 0 {
		count += signal.Params
	}
	if len(stair.Blocks) > 1 {
		count += j.frame.Imputation.Params()
	}
	return count
}

func (j *Job) summarise(stairs []search.Stair) []Summary {
	verdict := j.verdict()
	summaries := make([]Summary, len(stairs))
	for i, stair := range stairs {
		var kinds []network.Kind
		for _, block := range stair.Blocks {
			kinds = append(kinds, block.Kind)
		}
		summaries[i] = Summary{j.describeErrors(stair, verdict), describe.Family(kinds), stair.Searches, stair.Pruned, 0}
	}
	// The time for a size that has no stair counts towards the next that has.
	for size, spent := range j.times {
		next, _ := slices.BinarySearchFunc(stairs, size, func(s search.Stair, size int) int { return s.Units - size })
		summaries[min(next, len(stairs)-1)].Time += spent
	}
	return summaries
}
