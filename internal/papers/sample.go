// Package papers holds the data sets and experiments of the papers that Newel implements.
package papers

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// A Sample is a paper's recipe for a data set.
type Sample struct {
	Name  string
	About string
	// Targets is how many of the last columns are targets.
	Targets int
	draw    func(random *rand.Rand, test bool) []dataset.Column
}

// Samples lists every paper's data sets.
func Samples() []Sample {
	return []Sample{teacher(), spirals()}
}

// FindSample returns the sample of the given name.
func FindSample(name string) (Sample, error) {
	var known strings.Builder
	for _, s := range Samples() {
		if s.Name == name {
			return s, nil
		}
		fmt.Fprintf(&known, "\n  %-10s %s", s.Name, s.About)
	}
	return Sample{}, fmt.Errorf("there is no sample %q; choose one of:%s", name, &known)
}

// Train returns one draw of the training set.
func (s Sample) Train(seed uint64) []dataset.Column {
	return s.draw(rand.New(rand.NewPCG(seed, 0)), false)
}

// Test returns one draw of the test set, independent of any training set.
func (s Sample) Test(seed uint64) []dataset.Column {
	return s.draw(rand.New(rand.NewPCG(seed, 1)), true)
}
