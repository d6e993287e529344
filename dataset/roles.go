package dataset

// Roles says what each column is for. The zero value predicts the last column from the others.
//
// A name stands for a column, a pair such as z for z_re and z_im, the columns
// X_1, X_2, ... of a matrix X, or a position counted from 1.
type Roles struct {
	Targets, Inputs, Ignore []string
	// Group names a column whose equal values mark rows that are held out together.
	Group string
	// Order names a column of times, as numbers or ISO 8601 dates. Rows are then held out in stretches of time.
	Order string
	// Weights names a column of weights. In the loss, a row of weight 2 counts as two rows.
	Weights string
	// Classify reads the targets as labels, even if they are numbers.
	Classify bool
	// DropMissing leaves out rows with an empty or NaN cell. Otherwise a missing input is modelled, and any other is an error.
	DropMissing bool
}
