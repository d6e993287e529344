package intake

// Sides returns the examples in parts that each read one source, so that a signal's two files may differ in length.
// Of two parts, the first has only inputs and the second only targets.
func (e *Examples) Sides() []*Examples {
	if e.second == nil {
		return []*Examples{e}
	}
	return []*Examples{{data: e.data, inputs: e.inputs}, {data: e.second, targets: e.targets}}
}
