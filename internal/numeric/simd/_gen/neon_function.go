package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// A vreg is a virtual NEON register. It gets a real one when its function is complete.
type vreg int

// Asm makes a vreg an operand of a value.
func (v vreg) Asm() string { return fmt.Sprint("v", int(v)) }

// An instruction is a line of assembly. Its format takes the number of a vreg's real register.
type instruction struct {
	format   string
	operands []any
}

const moveFormat = "VMOV V%d.B16, V%d.B16"

// A function is an arm64 kernel being written. It stands in for avo, which has no arm64.
type function struct {
	name      string
	signature *gotypes.Signature
	// prologue is assembly that comes before the code.
	prologue string
	code     []instruction
	// loops has the first and the last instruction of each loop, inner ones first.
	loops                   [][2]int
	vregs, generals, labels int
}

func newFunction(name, signature string) *function {
	parsed, err := gotypes.ParseSignature(signature)
	if err != nil {
		panic(err)
	}
	return &function{name: name, signature: parsed}
}

func (f *function) emit(format string, operands ...any) {
	f.code = append(f.code, instruction{format, operands})
}

// define emits an instruction whose last operand is a new register, and returns that.
func (f *function) define(format string, operands ...any) vreg {
	v := f.vreg()
	f.emit(format, append(operands, v)...)
	return v
}

func (f *function) vreg() vreg {
	f.vregs++
	return vreg(f.vregs)
}

// general returns an unused general register. Those from R16 up include the linker's, the platform's (R18) and Go's.
func (f *function) general() string {
	if f.generals == 16 {
		log.Fatalf("%s needs too many general registers", f.name)
	}
	f.generals++
	return fmt.Sprint("R", f.generals-1)
}

// address takes avo's offsets, since arguments lie alike on amd64 and arm64.
func address(c gotypes.Component) string {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr.Asm()
}

func (f *function) param(name string) gotypes.Component { return f.signature.Params().Lookup(name) }

// argument loads part of an argument into a new general register.
func (f *function) argument(c gotypes.Component) string {
	r := f.general()
	f.emit("MOVD %s, %s", address(c), r)
	return r
}

func (f *function) base(slice string) string { return f.argument(f.param(slice).Base()) }

func (f *function) length(slice string) string { return f.argument(f.param(slice).Len()) }

// bytes loads a number of elements, as a number of bytes.
func (f *function) bytes(name string) string {
	r := f.argument(f.param(name))
	f.emit("LSL $3, %s", r)
	return r
}

func (f *function) label(name string) string {
	f.labels++
	return fmt.Sprint(name, f.labels)
}

// repeat emits body, and a branch back to its start. Body must end by setting the flags.
func (f *function) repeat(branch string, body func()) {
	start, first := f.label("loop"), len(f.code)
	f.emit("%s:", start)
	body()
	f.loops = append(f.loops, [2]int{first, len(f.code)})
	f.emit("%s %s", branch, start)
}

// skip emits a branch over body.
func (f *function) skip(branch string, body func()) {
	end := f.label("skip")
	f.emit("%s %s", branch, end)
	body()
	f.emit("%s:", end)
}

// rename puts one register in the place of another, in the code so far.
func (f *function) rename(from, to any) {
	for _, in := range f.code {
		for i, operand := range in.operands {
			if operand == from {
				in.operands[i] = to
			}
		}
	}
}

// lifetimes returns the first and the last instruction at which each register is needed.
func (f *function) lifetimes() (first, last map[vreg]int) {
	first, last = map[vreg]int{}, map[vreg]int{}
	for at, in := range f.code {
		for _, operand := range in.operands {
			if v, ok := operand.(vreg); ok {
				if _, seen := first[v]; !seen {
					first[v] = at
				}
				last[v] = at
			}
		}
	}
	// What a loop takes from before it, its next pass needs too.
	for _, loop := range f.loops {
		for v := range first {
			if first[v] < loop[0] && last[v] > loop[0] {
				last[v] = max(last[v], loop[1])
			}
		}
	}
	return first, last
}

// allocate gives each vreg a real register, by linear scan. The copy of a
// register that is needed no more takes its place, so that the move can be left out.
func (f *function) allocate() map[vreg]int {
	first, last := f.lifetimes()
	numbers := map[vreg]int{}
	var freeFrom [32]int
	for at, in := range f.code {
		for _, operand := range in.operands {
			v, ok := operand.(vreg)
			if _, placed := numbers[v]; !ok || placed {
				continue
			}
			number := slices.IndexFunc(freeFrom[:], func(from int) bool { return from <= at })
			if in.format == moveFormat && last[in.operands[0].(vreg)] == at {
				number = numbers[in.operands[0].(vreg)]
			}
			if number < 0 {
				log.Fatalf("%s needs too many vector registers", f.name)
			}
			numbers[v], freeFrom[number] = number, max(last[v], first[v]+1)
		}
	}
	return numbers
}

// assembly returns the function's text, with real registers.
func (f *function) assembly() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n// func %s%s\n", f.name, f.signature)
	fmt.Fprintf(&text, "TEXT ·%s(SB), NOSPLIT, $0-%d\n", f.name, f.signature.Bytes())
	text.WriteString(f.prologue)
	numbers := f.allocate()
	for _, in := range f.code {
		operands := slices.Clone(in.operands)
		for i, operand := range operands {
			if v, ok := operand.(vreg); ok {
				operands[i] = numbers[v]
			}
		}
		if in.format == moveFormat && operands[0] == operands[1] {
			continue
		}
		if !strings.HasSuffix(in.format, ":") {
			text.WriteByte('\t')
		}
		fmt.Fprintf(&text, in.format+"\n", operands...)
	}
	text.WriteString("\tRET\n")
	return text.String()
}
