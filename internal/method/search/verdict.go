package search

import (
	"github.com/newel-ml/newel/internal/model/network"
)

// A Judge is a search that decides for itself when to stop and which stair is
// best. For other searches an information criterion does both.
type Judge interface {
	Search
	Verdict() Verdict
}

// A Verdict is what a search concludes from its stairs so far.
type Verdict struct {
	// Units is the best stair's, and Reason completes "chosen because ...". Without one, the held-out errors give it.
	Units  int
	Reason string
	// HeldOutBy says which rows the stairs' held-out errors come from.
	HeldOutBy string
	Notes     []string
	// Links, unless nil, has the link through which each output is read.
	Links []Link
}

// A Link turns a sum of blocks s into Center + Scale·tanh(s), in its real and its imaginary part alike.
type Link struct {
	Center [2]float64
	Scale  float64
}

// CountLinkParams returns the real numbers in links, which cannot be folded into weights.
func CountLinkParams(f network.Field, links []Link) int { return len(links) * (f.Len(1) + 1) }
