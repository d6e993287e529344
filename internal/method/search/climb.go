package search

// A Climb says how far a race has come.
type Climb struct {
	// Climbed says that no more stairs will be added, and Capped that only a limit which the user did not set stopped them.
	Climbed, Capped bool
}

// Stop says whether a climb ends, given whether more stairs are worth it, whether it is at its limit, and whether the user set that.
func Stop(worth, atLimit, asked bool) Climb {
	return Climb{Climbed: !worth || atLimit, Capped: worth && atLimit && !asked}
}

// TraceAll reports a step's attempts.
func (p *Problem) TraceAll(attempts []Attempt) {
	for i := 0; i < len(attempts) && p.Trace != nil; i++ {
		p.Trace(attempts[i])
	}
}
