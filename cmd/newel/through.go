package main

import (
	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
)

// through judges a predistorter by simulating the amplifier after it.
func (c *evalCmd) through(env *environment, predistorter *newel.Model, data newel.Data) error {
	if c.Targets != "" || c.AllStairs || c.Report != "" {
		return badUsage("--through takes only the wanted signal, with no file of targets, --all-stairs or --report")
	}
	amplifier, err := modelArgs{Model: c.Through}.load()
	if err != nil {
		return err
	}
	s, err := predistorter.Through(env.ctx, amplifier, data, c.options())
	if err != nil {
		return err
	}
	env.note(s.Notes...)
	if c.JSON {
		return env.printJSON(s)
	}
	rows := [][]string{{"predistorter", "peak drive", "NMSE"}}
	if s.With.ACLR != nil {
		rows[0] = append(rows[0], "lower ACLR", "upper ACLR")
	}
	for i, l := range []newel.Linearity{s.Without, s.With} {
		row := []string{[]string{"without", "with"}[i], figure(l.PeakDrive), decibels(l.NMSE)}
		if l.ACLR != nil {
			row = append(row, decibels(l.ACLR.Lower), decibels(l.ACLR.Upper))
		}
		if l.AtFloor {
			row = append(row, "<- near the floor")
		}
		rows = append(rows, row)
	}
	env.printf("Simulated through %s on %s, at an equal output power of %s:\n%s",
		c.Through, describe.Count(s.Rows, "sample"), figure(s.With.Power), table(rows, alignRight))
	return nil
}
