package fit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"time"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A checkpoint file is checkpointMagic, the SHA-256 of the rest, and then in
// gob a checkpointHeader and the search's state. It is only a stop on the way
// to a model, so a change in any search's state just changes the magic.
const checkpointMagic = "newel checkpoint 4\n"

type checkpointHeader struct {
	Data, Options [sha256.Size]byte
	Finished      bool
	Times         map[int]time.Duration
}

func (j *Job) checkpoint(w io.Writer) error {
	header, err := j.checkpointHeader()
	if err != nil {
		return err
	}
	var body bytes.Buffer
	encoder := gob.NewEncoder(&body)
	for _, part := range append([]any{header}, search.PartsOf(j.search)...) {
		if err := encoder.Encode(part); err != nil {
			return err
		}
	}
	sum := sha256.Sum256(body.Bytes())
	_, err = io.Copy(w, io.MultiReader(bytes.NewBufferString(checkpointMagic), bytes.NewReader(sum[:]), &body))
	return err
}

func (j *Job) resume(r io.Reader) error {
	file, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	file, ok := bytes.CutPrefix(file, []byte(checkpointMagic))
	if !ok || len(file) < sha256.Size || sha256.Sum256(file[sha256.Size:]) != [sha256.Size]byte(file) {
		return errors.New("cannot resume: the checkpoint is damaged, or from another version of Newel")
	}
	want, err := j.checkpointHeader()
	if err != nil {
		return err
	}
	var header checkpointHeader
	decoder := gob.NewDecoder(bytes.NewReader(file[sha256.Size:]))
	switch err := decoder.Decode(&header); {
	case err != nil:
		return fmt.Errorf("cannot resume: %w", err)
	case header.Options != want.Options:
		return errors.New("cannot resume: the checkpoint is from a fit with other options")
	case header.Data != want.Data:
		return errors.New("cannot resume: the checkpoint is from a fit of other data")
	}
	j.finished = header.Finished
	maps.Copy(j.times, header.Times)
	for _, part := range search.PartsOf(j.search) {
		// Gob leaves out zeros, so what a new search starts with would show through.
		reflect.ValueOf(part).Elem().SetZero()
		if err := decoder.Decode(part); err != nil {
			return err
		}
	}
	return nil
}

// checkpointHeader identifies the data by its rows in memory and by the
// statistics of all of them, and the options by those that affect the model.
func (j *Job) checkpointHeader() (checkpointHeader, error) {
	header := checkpointHeader{Finished: j.finished, Times: j.times}
	o, p := &j.options, &j.problem
	options, err := json.Marshal([]any{
		j.method.name, o.Unit, fmt.Sprint(o.Settings), p.MaxUnits, p.Exactly, o.MaxParams, max(o.Ensemble, 1), o.Ridge, o.NoScale,
		o.Seed, o.MaxUnits, o.KeepState, o.Signal, o.Log, o.Passive, o.MaxError,
	})
	if err != nil {
		return header, err
	}
	header.Options = sha256.Sum256(options)

	data := sha256.New()
	err = json.NewEncoder(data).Encode([]any{j.frame, p.Specimens})
	for _, planes := range []simd.Mat{p.Rows.X, p.Rows.Y, p.Validation.X, p.Validation.Y} {
		for i := range planes.Rows {
			err = errors.Join(err, binary.Write(data, binary.LittleEndian, planes.Row(i)))
		}
	}
	data.Sum(header.Data[:0])
	return header, err
}
