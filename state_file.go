package newel

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// A state file is a line with stateFormat and its frame's version, a line with a
// stateHeader in JSON, the triangular factor, and the SHA-256 of all that.
// docs/instant.md describes it.
const (
	stateFormat = "newel-state"
	// maxStateBytes is above the largest factor and hidden layer together.
	maxStateBytes = 1 << 30
	stateBuffer   = 1 << 17
)

type stateHeader struct {
	Frame        *spec.Model          `json:"frame"`
	Basis        instant.Basis        `json:"basis"`
	Fingerprints instant.Fingerprints `json:"fingerprints,omitempty"`
}

// Save writes the state. [LoadState] reads it back bit for bit.
func (s *State) Save(w io.Writer) error {
	header, err := json.Marshal(stateHeader{s.frame, s.kept.Basis, s.kept.Fingerprints})
	if err != nil {
		return err
	}
	hash := sha256.New()
	body := bufio.NewWriterSize(io.MultiWriter(w, hash), stateBuffer)
	_, err = fmt.Fprintf(body, "%s %d\n%s\n", stateFormat, s.frame.Version, header)
	for i, factor := 0, s.kept.Sums.Matrix; i < factor.Rows && err == nil; i++ {
		err = binary.Write(body, binary.LittleEndian, factor.Row(i)[i:])
	}
	if err == nil {
		err = body.Flush()
	}
	if err == nil {
		_, err = w.Write(hash.Sum(nil))
	}
	return err
}

// LoadState reads a state that [State.Save] wrote.
func LoadState(r io.Reader) (*State, error) {
	file := bufio.NewReaderSize(io.LimitReader(r, maxStateBytes), stateBuffer)
	start, err := file.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var version int
	if _, err := fmt.Sscanf(string(start), stateFormat+" %d\n", &version); err != nil {
		return nil, errors.New("not a state file; a fit saves one beside its model only when asked, with --state")
	}
	if version < 1 || version > spec.Version {
		return nil, fmt.Errorf("the state file has version %d, and this Newel reads up to %d; upgrade Newel", version, spec.Version)
	}
	state, err := readState(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, damaged(errors.New("it is cut short"))
	}
	return state, err
}

func damaged(cause error) error {
	return fmt.Errorf("the state file is damaged: %w; restore it from a copy, or fit again", cause)
}

func readState(file *bufio.Reader) (*State, error) {
	hash := sha256.New()
	var line []byte
	var err error
	for range 2 {
		line, err = file.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		_, _ = hash.Write(line) // a hash never fails
	}
	var header stateHeader
	if err := header.parse(line); err != nil {
		return nil, damaged(err)
	}
	sums := instant.Sums{Rows: header.Frame.Rows, Factored: true}
	if sums.Rows > 0 {
		sums.Matrix, err = readFactor(io.TeeReader(file, hash), header.Basis.Layer.Width())
		if err != nil {
			return nil, err
		}
	}
	switch end, err := io.ReadAll(io.LimitReader(file, sha256.Size+1)); {
	case err != nil:
		return nil, err
	case !bytes.Equal(end, hash.Sum(nil)):
		return nil, damaged(errors.New("it is cut short or changed"))
	}
	if err := sums.Check(); err != nil {
		return nil, damaged(err)
	}
	return &State{frame: header.Frame, kept: instant.State{Basis: header.Basis, Sums: sums, Fingerprints: header.Fingerprints}}, nil
}

func readFactor(r io.Reader, width int) (simd.Mat, error) {
	factor, buffer := simd.NewMat(width, width), make([]byte, 8*width)
	for i := range width {
		if _, err := io.ReadFull(r, buffer[8*i:]); err != nil {
			return simd.Mat{}, err
		}
		for j, row := i, factor.Row(i); j < width; j++ {
			row[j] = math.Float64frombits(binary.LittleEndian.Uint64(buffer[8*j:]))
		}
	}
	return factor, nil
}

func (h *stateHeader) parse(text []byte) error {
	switch err := json.Unmarshal(text, h); {
	case err != nil:
		return err
	case h.Frame == nil || len(h.Frame.Bases) > 0 || len(h.Frame.Stairs) > 0 || h.Frame.Signal != nil:
		return errors.New("its frame is not a table's model without stairs")
	case h.Frame.Format != spec.Format || h.Frame.Version > spec.Version:
		return fmt.Errorf("its frame has format %q and version %d", h.Frame.Format, h.Frame.Version)
	case slices.ContainsFunc(h.Frame.Outputs, func(o spec.Output) bool { return o.Tanh || o.Link != "" }):
		return errors.New("its outputs have a link, which its sums leave out")
	case !slices.IsSorted(h.Fingerprints):
		return errors.New("its fingerprints are out of order")
	}
	// A frame is sound if a constant would make it a sound model.
	m := *h.Frame
	m.Bases = []spec.Basis{{Kind: string(network.Constant)}}
	out := make([]float64, m.NumberLen()*len(m.Outputs))
	m.Stairs = []spec.Stair{{Bases: []int{0}, Out: out, TrainMSE: make([]float64, len(m.Targets))}}
	if err := m.Check(); err != nil {
		return err
	}
	return h.Basis.Check(network.Field(m.NumberLen()), len(m.Features), len(m.Outputs))
}
