package export

import (
	"slices"
	"testing"
)

func TestColumnsAreSetARunAtATime(t *testing.T) {
	var calls [][3]int
	err := setColumns([]int{7, 7, 7, 2, 7, 5, 5}, func(first, last, value int) error {
		calls = append(calls, [3]int{first, last, value})
		return nil
	})
	if want := [][3]int{{1, 3, 7}, {4, 4, 2}, {5, 5, 7}, {6, 7, 5}}; err != nil || !slices.Equal(calls, want) {
		t.Errorf("got %v and %v, want %v", calls, err, want)
	}
}
