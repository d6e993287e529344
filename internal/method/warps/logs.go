package warps

// Logs returns the choices that read the positive inputs, the positive targets, both or neither by their logarithms. Some may be equal.
func (t *Table) Logs() []Choice {
	inputs, targets, _ := t.candidates()
	required := t.Required()
	return []Choice{required, required.with(Log, inputs...), required.with(Log, targets...), required.with(Log, inputs...).with(Log, targets...)}
}
