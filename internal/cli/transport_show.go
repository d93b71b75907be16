package cli

import (
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/noether/noether/transport"
)

func showTransport(cmd *cobra.Command, path string, asJSON bool) error {
	model, err := transport.Load(path)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), struct {
			Kind string `json:"kind"`
			transport.Info
		}{transport.FileKind, model.Info()})
	}
	transportDescribe(cmd.OutOrStdout(), model.Info())
	return nil
}

func transportDescribe(w io.Writer, info transport.Info) {
	fmt.Fprintf(w, "A transport model of %v, learned from %d pairs.\n", info.Shape, info.Pairs)
	if len(info.Operators) > 0 {
		fmt.Fprintf(w, "\nOperators (%s), which explain %.1f%% of the change:\n", transportForm(info), 100*info.Explained)
	}
	for m, op := range info.Operators {
		fmt.Fprintf(w, "  c%d  %v; typical step %s\n", m+1, op, transportStep(op, info))
	}
	if len(info.Conserved) == 0 {
		fmt.Fprintln(w, "\nNo linear or quadratic quantity was found to stay fixed.")
	} else {
		fmt.Fprintln(w, "\nConserved by the pairs:")
	}
	for _, q := range info.Conserved {
		fmt.Fprintf(w, "  %s stays fixed (it drifts %.1f%% as much as under random changes)\n", logPrintable(q.Formula), 100*q.Drift)
	}
	for _, note := range info.Notes {
		fmt.Fprintf(w, "\n%s\n", logPrintable(note))
	}
}

func transportForm(info transport.Info) string {
	switch {
	case info.Form == transport.Field:
		return fmt.Sprintf("flow fields of degree %d", info.Degree)
	case info.Dims > 0:
		return fmt.Sprintf("matrices in a subspace of %d dimensions", info.Dims)
	}
	form := "matrices"
	if info.Affine {
		form = "affine " + form
	}
	if info.Units != nil {
		form += " on columns scaled to one spread"
	}
	return form
}

// transportStep spells an operator's typical coefficient with its unit.
func transportStep(op transport.Operator, info transport.Info) string {
	switch {
	case op.Kind == transport.Rotation:
		return fmt.Sprintf("%.3g radians (%.3g degrees)", op.Typical, op.Typical*180/math.Pi)
	case op.Kind == transport.Scale:
		return fmt.Sprintf("%.3g (a factor of %.3g)", op.Typical, math.Exp(op.Typical))
	case op.Kind == transport.Shift && info.Shape.IsImage(), op.Kind == transport.Other && info.Form == transport.Field:
		return fmt.Sprintf("%.3g pixels", op.Typical)
	}
	return fmt.Sprintf("%.3g", op.Typical)
}
