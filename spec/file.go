package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	strict "github.com/goccy/go-json/v2"
)

// maxFileBytes is the size of the largest model file.
const maxFileBytes = 256 << 20

var errTooLarge = fmt.Errorf("the model is larger than the limit of %d MB", maxFileBytes>>20)

// Write writes the model as JSON, which Read returns bit for bit.
func (m *Model) Write(w io.Writer) error {
	return json.NewEncoder(&limitedWriter{w, maxFileBytes}).Encode(m)
}

// A limitedWriter refuses a file that Read would.
type limitedWriter struct {
	to   io.Writer
	room int
}

func (w *limitedWriter) Write(text []byte) (int, error) {
	if w.room -= len(text); w.room < 0 {
		return 0, errTooLarge
	}
	return w.to.Write(text)
}

// Read reads and checks a model file.
func Read(r io.Reader) (*Model, error) {
	text, err := readAll(r)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errors.New("not a model file: it does not start as a JSON object")
	}
	var m Model
	err = strict.Unmarshal(text, &m, strict.RejectUnknownMembers(true))
	if _, misfit := errors.AsType[*strict.SemanticError](err); misfit {
		// That may be a field of another format or of a later version, before the ones that say so.
		_ = json.Unmarshal(text, &m)
	}
	switch syntax, garbled := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("it is cut short after %d bytes", len(text))
	case garbled:
		err = fmt.Errorf("at byte %d: %w", syntax.ByteOffset, syntax.Err)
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

// readAll makes room for a file at once: growing a buffer would take a third of the time to load it.
func readAll(r io.Reader) ([]byte, error) {
	room := bytes.MinRead
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			room += int(min(max(info.Size(), 0), maxFileBytes))
		}
	}
	text := bytes.NewBuffer(make([]byte, 0, room))
	if _, err := text.ReadFrom(io.LimitReader(r, maxFileBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > maxFileBytes {
		return nil, errTooLarge
	}
	return text.Bytes(), nil
}
