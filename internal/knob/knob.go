package knob

import (
	"os"
	"strconv"
)

func Get(name string, value float64) float64 {
	if x, err := strconv.ParseFloat(os.Getenv("T_"+name), 64); err == nil {
		return x
	}
	return value
}
