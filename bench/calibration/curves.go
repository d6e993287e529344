package main

import (
	"math"
	"slices"
)

// A curve is a standard relation, traced by the temperature in °C. Its table has a row for each degree.
type curve struct {
	name, input, target string
	from, to            int
	at                  func(celsius float64) (input, target float64)
	// limit is the error allowed, as a share of the target if it is relative.
	limit    float64
	relative bool
}

var curves = []curve{
	{
		name: "thermistor", input: "ratio", target: "celsius", from: -40, to: 150, limit: 0.02,
		at: func(t float64) (float64, float64) { return dividerRatio(t), t },
	},
	{
		name: "thermocouple", input: "millivolts", target: "celsius", from: -200, to: 1372, limit: 0.05,
		at: func(t float64) (float64, float64) { return typeKMillivolts(t), t },
	},
	{
		name: "vapour", input: "celsius", target: "pascals", from: 0, to: 370, limit: 1e-4, relative: true,
		at: func(t float64) (float64, float64) { return t, vapourPascals(t) },
	},
}

// table returns so many rows for each degree.
func (c curve) table(perDegree int) (inputs, targets []float64) {
	for i := c.from * perDegree; i <= c.to*perDegree; i++ {
		input, target := c.at(float64(i) / float64(perDegree))
		inputs, targets = append(inputs, input), append(targets, target)
	}
	return inputs, targets
}

// scale returns what an error at a target is divided by.
func (c curve) scale(target float64) float64 {
	if c.relative {
		return math.Abs(target)
	}
	return 1
}

// worst returns the largest error of some predictions.
func (c curve) worst(predictions, targets []float64) (worst float64) {
	for i, target := range targets {
		worst = max(worst, math.Abs(predictions[i]-target)/c.scale(target))
	}
	return worst
}

const zeroCelsius = 273.15

// thermistorOhms solves the Steinhart-Hart equation, 1/T = a + b ln R + c ln³R, for a common 10 kΩ thermistor.
func thermistorOhms(celsius float64) float64 {
	const a, b, c = 1.129241e-3, 2.341077e-4, 8.775468e-8
	half := (a - 1/(celsius+zeroCelsius)) / (2 * c)
	const third = b / (3 * c)
	root := math.Sqrt(third*third*third + half*half)
	return math.Exp(math.Cbrt(root-half) - math.Cbrt(root+half))
}

// dividerRatio is the share of the supply across the thermistor, below a resistor of 10 kΩ.
func dividerRatio(celsius float64) float64 {
	ohms := thermistorOhms(celsius)
	return ohms / (ohms + 10e3)
}

// typeKMillivolts is the ITS-90 reference function of a type K thermocouple.
func typeKMillivolts(celsius float64) float64 {
	if celsius < 0 {
		return horner(celsius, 0, 0.394501280250e-01, 0.236223735980e-04, -0.328589067840e-06, -0.499048287770e-08, -0.675090591730e-10,
			-0.574103274280e-12, -0.310888728940e-14, -0.104516093650e-16, -0.198892668780e-19, -0.163226974860e-22)
	}
	const height, sharpness, centre = 0.118597600000, -0.118343200000e-03, 0.126968600000e+03
	bump := height * math.Exp(sharpness*(celsius-centre)*(celsius-centre))
	return bump + horner(celsius, -0.176004136860e-01, 0.389212049750e-01, 0.185587700320e-04, -0.994575928740e-07, 0.318409457190e-09,
		-0.560728448890e-12, 0.560750590590e-15, -0.320207200030e-18, 0.971511471520e-22, -0.121047212750e-25)
}

func horner(x float64, coefficients ...float64) (sum float64) {
	for _, c := range slices.Backward(coefficients) {
		sum = sum*x + c
	}
	return sum
}

// vapourPascals is the IAPWS equation for the saturation pressure of water, by Wagner and Pruss.
func vapourPascals(celsius float64) float64 {
	const criticalKelvins, criticalPascals = 647.096, 22.064e6
	reduced := (celsius + zeroCelsius) / criticalKelvins
	sum := 0.0
	for _, term := range []struct{ factor, power float64 }{
		{-7.85951783, 1}, {1.84408259, 1.5}, {-11.7866497, 3}, {22.6807411, 3.5}, {-15.9618719, 4}, {1.80122502, 7.5},
	} {
		sum += term.factor * math.Pow(1-reduced, term.power)
	}
	return criticalPascals * math.Exp(sum/reduced)
}
