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
	draw  func(random *rand.Rand, test bool) []dataset.Column
}

// Samples lists every paper's data sets.
func Samples() []Sample {
	return []Sample{teacher(), spirals(), zurada(), mapping()}
}

// FindSample returns the sample of the given name.
func FindSample(name string) (Sample, error) {
	var names []string
	for _, s := range Samples() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Sample{}, fmt.Errorf("unknown sample %q: choose from %s", name, strings.Join(names, ", "))
}

// Train returns one draw of the training set, with the targets last.
func (s Sample) Train(seed uint64) []dataset.Column {
	return s.draw(rand.New(rand.NewPCG(seed, 0)), false)
}

// Test returns one draw of the test set, independent of any training set.
func (s Sample) Test(seed uint64) []dataset.Column {
	return s.draw(rand.New(rand.NewPCG(seed, 1)), true)
}
