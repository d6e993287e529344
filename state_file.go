package newel

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/newel-ml/newel/internal/instant"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/spec"
)

// A state file is a line with stateFormat and a version, a line with a
// stateHeader in JSON, the triangular factor, and the SHA-256 of all that.
// docs/instant.md describes it.
const (
	stateFormat  = "newel-state"
	stateVersion = 1
	// maxStateBytes is above the largest factor and hidden layer together.
	maxStateBytes = 1 << 30
)

type stateHeader struct {
	Frame *spec.Model   `json:"frame"`
	Basis instant.Basis `json:"basis"`
}

// Save writes the state. [LoadState] reads it back bit for bit.
func (s *State) Save(w io.Writer) error {
	header, err := json.Marshal(stateHeader{s.frame, s.kept.Basis})
	if err != nil {
		return err
	}
	file, factor := fmt.Appendf(nil, "%s %d\n%s\n", stateFormat, stateVersion, header), s.kept.Sums.Matrix
	for i := range factor.Rows {
		for _, x := range factor.Row(i)[i:] {
			file = binary.LittleEndian.AppendUint64(file, math.Float64bits(x))
		}
	}
	sum := sha256.Sum256(file)
	_, err = w.Write(append(file, sum[:]...))
	return err
}

// LoadState reads a state that [State.Save] wrote.
func LoadState(r io.Reader) (*State, error) {
	var file bytes.Buffer
	var version int
	if _, err := io.CopyN(&file, r, 64); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := fmt.Sscanf(file.String(), stateFormat+" %d\n", &version); err != nil {
		return nil, errors.New("not a state file; a fit saves one beside its model only when asked, with --state")
	}
	if version != stateVersion {
		return nil, fmt.Errorf("the state file has version %d, and this Newel reads %d; upgrade Newel", version, stateVersion)
	}
	if _, err := file.ReadFrom(io.LimitReader(r, maxStateBytes)); err != nil {
		return nil, err
	}
	state, err := parseState(file.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the state file is damaged: %w; restore it from a copy, or fit again", err)
	}
	return state, nil
}

func parseState(file []byte) (*State, error) {
	end := len(file) - sha256.Size
	if end < 0 || sha256.Sum256(file[:end]) != [sha256.Size]byte(file[end:]) {
		return nil, errors.New("it is cut short or changed")
	}
	_, rest, _ := bytes.Cut(file[:end], []byte("\n"))
	text, numbers, _ := bytes.Cut(rest, []byte("\n"))
	header := stateHeader{Frame: new(spec.Model)}
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, err
	}
	if err := header.check(); err != nil {
		return nil, err
	}
	sums, width := instant.Sums{Rows: header.Frame.Rows, Factored: true}, 0
	if sums.Rows > 0 {
		width = header.Basis.Layer.Width()
	}
	if want := 8 * width * (width + 1) / 2; len(numbers) != want {
		return nil, fmt.Errorf("its factor has %d bytes, not %d", len(numbers), want)
	}
	sums.Matrix = simd.NewMat(width, width)
	for i := range width {
		row := sums.Matrix.Row(i)[i:]
		size, err := binary.Decode(numbers, binary.LittleEndian, row)
		if err != nil || !network.Finite(row...) {
			return nil, errors.New("its factor is not finite")
		}
		numbers = numbers[size:]
	}
	return &State{frame: header.Frame, kept: instant.State{Basis: header.Basis, Sums: sums}}, nil
}

func (h *stateHeader) check() error {
	if h.Frame == nil || h.Frame.Rows < 0 || h.Frame.Bases != nil || h.Frame.Stairs != nil {
		return errors.New("its frame is not a model without stairs")
	}
	// A frame is sound if a constant would make it a sound model.
	m := *h.Frame
	m.Bases = []spec.Basis{{Kind: string(network.Constant)}}
	m.Stairs = []spec.Stair{{Bases: []int{0}, Out: make([]float64, m.NumberLen()*len(m.Outputs)), TrainMSE: make([]float64, len(m.Targets))}}
	if err := m.Check(); err != nil {
		return err
	}
	return h.Basis.Check(network.Field(m.NumberLen()), len(m.Features), len(m.Outputs))
}
