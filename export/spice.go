package export

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/response"
)

// A netlist is a pole model as resistors, capacitors and controlled sources, which every SPICE has.
// Node aJ has what drives input J, and node bK sums output K. Each input has a state xJ_I for each pole.
type netlist struct {
	*network
	*response.Rational
	// layout is nil for transfer functions, which have one input and no ports.
	layout    *response.Layout
	reference *dataset.Reference
	lines     []string
}

var (
	impedanceName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(z|impedance)($|[^a-z0-9])`) })
	admittanceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^admittance($|[^a-z0-9])`) })
)

// portsOf returns the layout of targets that describe every port of a circuit, or nil.
func portsOf(targets []dataset.Field) *response.Layout {
	if layout := response.LayoutOf(targets); layout.IsWhole() {
		return layout
	}
	for parameter, name := range map[string]*regexp.Regexp{"Z": impedanceName(), "Y": admittanceName()} {
		if len(targets) == 1 && name.MatchString(targets[0].Name) {
			return &response.Layout{Parameter: parameter, Ports: 1, Entries: make([]response.Entry, 1)}
		}
	}
	return nil
}

func writeSPICE(w io.Writer, n *network) error {
	c := &netlist{network: n, Rational: response.Of(n.Model), layout: portsOf(n.Model.Schema.Targets)}
	if c.Rational == nil {
		return errors.New("only a model of poles can be a circuit; fit the frequency response with --unit pole, or with --passive")
	}
	header := []string{fmt.Sprintf("%s: a model of %s, fitted by Newel to %s from %s.",
		n.Name, describe.Count(len(c.Poles), "pole"), describe.Count(n.Model.Rows, "row"), c.band())}
	var pins, about []string
	if c.layout == nil {
		pins, about = c.addTransfers()
	} else {
		c.reference = n.Model.Schema.Reference.Or(c.layout.Ports)
		if c.reference.Modes != "" {
			return errors.New("mixed-mode parameters have no pins of their own; fit the single-ended ones")
		}
		pins, about = c.addPorts()
	}
	_, err := fmt.Fprintf(w, "%s\n.SUBCKT %s %s\n%s\n.ENDS %[2]s\n", comment("*", append(header, about...)), n.Name, strings.Join(pins, " "), strings.Join(c.lines, "\n"))
	return err
}

func (c *netlist) band() string {
	input := c.Inputs[0]
	hertz, _ := response.Hertz(input.Name)
	return describe.Hertz(hertz*input.Low[0]) + " to " + describe.Hertz(hertz*input.High[0])
}

func (c *netlist) add(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

// feed sends a current into a node, of some gain times the voltage of another.
func (c *netlist) feed(to, from string, gain float64) {
	if gain != 0 {
		c.add("G%s_%s 0 %[1]s %[2]s 0 %v", to, from, gain)
	}
}

func (c *netlist) addTransfers() (pins, about []string) {
	pins, about = []string{"in"}, []string{"Each output is a voltage: that of pin in, which draws no current, times a target. All are against node 0."}
	c.add("Ea1 a1 0 in 0 1")
	c.addStates(1)
	for k, target := range c.Targets {
		pins, about = append(pins, fmt.Sprint("out", k+1)), append(about, fmt.Sprintf("  out%d: %q", k+1, target.Name))
		c.add("Rb%d b%[1]d 0 1", k+1)
		c.add("Eout%d out%[1]d 0 b%[1]d 0 1", k+1)
		c.addEntry(k, response.Entry{To: k}, 1)
	}
	return pins, about
}

func (c *netlist) addPorts() (pins, about []string) {
	for port := range c.layout.Ports {
		pins = append(pins, fmt.Sprint("p", port+1))
		c.addPort(port+1, c.layout.Drive(port), c.reference.Ohms[port])
		c.addStates(port + 1)
	}
	for k, entry := range c.layout.Entries {
		c.addEntry(k, entry, c.gain(k))
	}
	about = []string{fmt.Sprintf("It has the fitted %s-parameters. Each pin is a port, against node 0.", c.layout.Parameter)}
	if c.layout.Parameter == "S" {
		about = append(about, fmt.Sprintf("The reference impedance is %v. %s", c.reference, c.passivity()))
	} else {
		about = append(about, "Only S-parameters are checked for passivity, so a transient simulation with this model can blow up.")
	}
	return pins, about
}

// gain returns the factor that takes a target to volts and amperes.
func (c *netlist) gain(target int) float64 {
	entry, ohms := c.layout.Entries[target], c.reference.Ohms
	switch {
	case c.layout.Parameter == "S":
		return math.Sqrt(ohms[entry.To] / ohms[entry.From]) // the nodes have waves in volts
	case c.reference.Normalised:
		return c.layout.Unit(entry, ohms)
	case c.layout.Parameter == "Z":
		return response.Ohms(c.Targets[target].Name + " " + c.Targets[target].Pair[0])
	}
	return 1
}

func (c *netlist) passivity() string {
	if violations, err := c.Violations(c.layout, 1+response.Rounding); err != nil || violations != nil {
		return "The model is not known to be passive, so a transient simulation can blow up."
	}
	return "The model is passive."
}

// addPort joins a pin to its nodes a and b.
func (c *netlist) addPort(port int, drive response.Drive, ohms float64) {
	c.add("* Port %d", port)
	c.add("Rb%d b%[1]d 0 1", port)
	switch drive {
	case response.Wave: // the voltage is a + b, and the current (a - b) / ohms
		c.add("Rp%d p%[1]d 0 %v", port, ohms)
		c.add("Gp%d 0 p%[1]d b%[1]d 0 %v", port, 2/ohms)
		c.add("Ea%d a%[1]d 0 p%[1]d b%[1]d 1", port)
	case response.Voltage:
		c.add("Gp%d p%[1]d 0 b%[1]d 0 1", port)
		c.add("Ea%d a%[1]d 0 p%[1]d 0 1", port)
	case response.Current:
		c.add("Vp%d p%[1]d m%[1]d 0", port)
		c.add("Ep%d m%[1]d 0 b%[1]d 0 1", port)
		c.add("Ha%d a%[1]d 0 Vp%[1]d 1", port)
	}
}

func state(input, pole int) string { return fmt.Sprintf("x%d_%d", input, pole+1) }

// addStates gives each pole -σ + jω the state σ·a/(s - p), which is about as large as a. A pair's two nodes have its two parts.
func (c *netlist) addStates(input int) {
	for i, p := range c.Poles {
		node, damping := state(input, i), -real(p)
		c.add("R%s %[1]s 0 1", node)
		c.add("C%s %[1]s 0 %v", node, 1/damping)
		if imag(p) >= 0 {
			c.feed(node, fmt.Sprint("a", input), 1)
			c.feed(node, state(input, i+1), -imag(p)/damping)
		} else {
			c.feed(node, state(input, i-1), -imag(p)/damping)
		}
	}
}

// addEntry adds a target, times some gain, from an input to an output.
func (c *netlist) addEntry(target int, entry response.Entry, gain float64) {
	sum := fmt.Sprint("b", entry.To+1)
	c.add("* Target %q", c.Targets[target].Name)
	c.feed(sum, fmt.Sprint("a", entry.From+1), gain*c.Constant[target])
	for i, p := range c.Poles {
		residue := c.Residues[i][target]
		weight := real(residue)
		if imag(p) > 0 {
			weight = 2 * real(residue)
		} else if imag(p) < 0 {
			weight = 2 * imag(residue)
		}
		c.feed(sum, state(entry.From+1, i), gain*weight/-real(p))
	}
}
