package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

// save writes each draw's training and test rows in a folder of the case's name.
func (c benchCase) save(suiteDir string) {
	number := 0
	for t := range c.trials {
		for part, rows := range map[string]newel.Data{"train": t.train, "test": t.test} {
			if err := write(filepath.Join(suiteDir, c.name, fmt.Sprintf("%d-%s.csv", number, part)), rows); err != nil {
				panic(err)
			}
		}
		number++
	}
}

func write(path string, rows newel.Data) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	table, file := must.Get(dataset.Load(context.Background(), rows.Source)), must.Get(os.Create(path))
	writer := must.Get(datafile.NewWriter(file, path, table.Fields()))
	return errors.Join(writer.Write(table.Columns()), writer.Close(), file.Close())
}
