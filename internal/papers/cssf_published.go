package papers

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// teacherExperiment is section 4.1, with Tables 1 and 2.
func teacherExperiment() cssfExperiment {
	restarts := slices.Repeat([]int{100}, 6)
	return cssfExperiment{
		sample: teacher(), units: 6, quickUnits: [...]int{6, 6, 6, 6},
		searches: [...][]int{restarts, restarts, {38, 132, 321, 160, 220, 237}, {38, 132, 321, 100, 100, 100}},
		seconds: [...][]int{
			{2138, 3237, 4227, 5953, 4965, 6085},
			{30, 53, 68, 138, 155, 234},
			{13, 39, 189, 79, 176, 246},
			{13, 39, 189, 60, 127, 173},
		},
	}
}

// spiralsExperiment is section 4.2, with Tables 3 and 4.
func spiralsExperiment() cssfExperiment {
	restarts := slices.Repeat([]int{100}, 16)
	return cssfExperiment{
		sample: spirals(), units: 16, quickUnits: [...]int{13, 13, 8, 13},
		probes: floats.Span(make([]float64, 1951), 0, 13), // 10 to a turn of the fastest spiral
		searches: [...][]int{
			restarts,
			restarts,
			{16, 81, 162, 70, 80, 177, 190, 269, 568, 306, 593, 583, 1042, 770, 1664, 838},
			{16, 81, 162, 70, 80, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100},
		},
		seconds: [...][]int{
			{2338, 4261, 4346, 5343, 5982, 6947, 7875, 8579, 9216, 10457, 11058, 12016, 13766, 14440, 15126, 16406},
			{63, 106, 218, 287, 370, 442, 562, 668, 834, 951, 1103, 1175, 1323, 1568, 1533, 1691},
			{10, 136, 327, 180, 197, 507, 556, 874, 1366, 811, 1837, 1479, 2304, 1472, 3862, 1891},
			{10, 138, 333, 187, 205, 428, 386, 466, 415, 387, 459, 447, 572, 388, 402, 422},
		},
	}
}
