package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// MaxFileBytes is the size of the largest model file.
const MaxFileBytes = 256 << 20

var errTooLarge = fmt.Errorf("the model is larger than the limit of %d MB", MaxFileBytes>>20)

// Write writes the model as JSON, which Read returns bit for bit.
func (m *Model) Write(w io.Writer) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(text) >= MaxFileBytes {
		return errTooLarge
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// Read reads and checks a model file.
func Read(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, errTooLarge
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errors.New("not a model file: it does not start as a JSON object")
	}
	var m Model
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&m)
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("it is cut short after %d bytes", len(text))
	case errors.As(err, &syntax):
		err = fmt.Errorf("at byte %d: %w", syntax.Offset, err)
	case m.Format != Format:
		return nil, fmt.Errorf("not a model file: its format is %q, not %q", m.Format, Format)
	case m.Version > Version:
		return nil, fmt.Errorf("the model file has version %d, and this Newel reads up to %d; upgrade Newel", m.Version, Version)
	case err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		err = fmt.Errorf("it goes on after its end at byte %d", decoder.InputOffset())
	case err == nil:
		err = m.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w; restore it from a copy, or fit again", err)
	}
	return &m, nil
}
