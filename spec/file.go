package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxFileBytes is the size of the largest model file.
const maxFileBytes = 256 << 20

var errTooLarge = fmt.Errorf("the model is larger than the limit of %d MB", maxFileBytes>>20)

// Write writes the model as JSON, which Read returns bit for bit.
func (m *Model) Write(w io.Writer) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	text = append(text, '\n')
	if len(text) > maxFileBytes {
		return errTooLarge
	}
	_, err = w.Write(text)
	return err
}

// Read reads and checks a model file.
func Read(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, errTooLarge
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errors.New("not a model file: it does not start as a JSON object")
	}
	var m Model
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	// Decode carries on past a field that does not fit, so a file of another format or a later version is named as such.
	err = decoder.Decode(&m)
	syntax, garbled := errors.AsType[*json.SyntaxError](err)
	switch end := decoder.InputOffset(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("it is cut short after %d bytes", len(text))
	case garbled:
		err = fmt.Errorf("at byte %d: %w", syntax.Offset-1, syntax)
	case len(bytes.TrimSpace(text[end:])) > 0:
		err = fmt.Errorf("at byte %d: there is text after top-level value", end)
	case m.Format != Format:
		return nil, fmt.Errorf("not a model file: its format is %q, not %q", m.Format, Format)
	case m.Version > Version:
		return nil, fmt.Errorf("the model file has version %d, and this Newel reads up to %d; upgrade Newel", m.Version, Version)
	case err == nil:
		err = m.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w; restore it from a copy, or fit again", err)
	}
	return &m, nil
}
