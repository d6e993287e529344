package race

// Tuning a metric for every fold takes far longer than finding a small net. So the nets go first,
// and where one leaves nothing but noise, no kernel units are fitted.

// needsKernels reports whether it is time to fit kernel units.
func (r *racer) needsKernels(s *state) bool {
	nets := &s.Staircases[0]
	size := nets.size()
	if !r.hasKernels() || s.Kernels.Metrics != nil {
		return false
	}
	if !s.Climbed && size < tuning.fairUnits {
		return size >= tuning.trialUnits && r.overfits(nets, 0) && !r.isSteady(r.champion(s))
	}
	net := r.champion(s)
	switch {
	case r.Unit == KernelUnits || r.Factors != nil:
		return true
	case r.rule().FitsExactly(&net.Candidate):
		return false
	case !r.isSteady(net):
		return true
	case !s.Climbed && size < tuning.settlingUnits:
		return false
	}
	return net.Units+tuning.patience > size || r.plan.HasPatternIn(r.Loss.Errors(net.Residuals(r.Rows), r.Rows.Y))
}

// isSteady reports whether a net explains most of the variance, and about as much of it on held-out rows.
func (r *racer) isSteady(net *entry) bool {
	return !r.fitsNoise(net) && r.meanHeldOut(net) < tuning.settledShare*r.target.variance
}

// fitsNoise reports whether a net does much worse on held-out rows than on its own.
func (r *racer) fitsNoise(net *entry) bool {
	return !(r.meanHeldOut(net) < tuning.steadyFactor*net.Loss)
}

func (r *racer) meanHeldOut(e *entry) float64 { return e.HeldOutLoss() / float64(r.plan.Held.Len()) }
