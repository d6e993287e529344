package predistort

import (
	"slices"

	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// LooksPredistorted reports whether an IQ record's output is cleaner than its input on most frequencies beside the band.
// An amplifier adds power there, unless the input holds the correction that cancels it.
func LooksPredistorted(r capture.Record) bool {
	// The band is within 20 dB of the peak. Beside it, the gain must be 6 dB below the band's.
	const bandShare, cleaner = 0.01, 0.25
	if r.Inputs.Rows != 2 {
		return false
	}
	first, count := aroundPeak(r.Inputs)
	input, output := dsp.Spectrum(dsp.Centred(r.Inputs.ColRange(first, count))), dsp.Spectrum(dsp.Centred(r.Targets.ColRange(first, count)))
	edge := bandShare * slices.Max(input)
	inBand := func(power float64) bool { return power >= edge }
	var width int
	var bandInput, bandOutput float64
	for bin, power := range input {
		if inBand(power) {
			width, bandInput, bandOutput = width+1, bandInput+power, bandOutput+output[bin]
		}
	}
	beside, cleaned := 0, 0
	for bin, power := range input {
		near := input[max(0, bin-width/2):min(len(input), bin+width/2+1)]
		if inBand(power) || !slices.ContainsFunc(near, inBand) {
			continue
		}
		beside++
		if output[bin]*bandInput < cleaner*power*bandOutput {
			cleaned++
		}
	}
	return 2*cleaned > beside
}
