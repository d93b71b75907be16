package cli

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether/scene"
)

func showScene(cmd *cobra.Command, path string, asJSON bool) error {
	model, err := scene.Load(path)
	if err != nil {
		return err
	}
	s, w := model.Structure(), cmd.OutOrStdout()
	if asJSON {
		return printJSON(w, struct {
			Kind string `json:"kind"`
			scene.Structure
		}{scene.FileKind, s})
	}
	fmt.Fprintf(w, "A scene model, learned from %s of frames.\n", counted(s.Steps, "pair"))
	if m := s.Motion; m != nil {
		fmt.Fprintf(w, "\nV from G and F: R² %.3f, error %.3g\n  V ≈ %s\n", m.R2, m.RMSE, sceneFormula(m))
		fmt.Fprintf(w, "  %d of the 6 pairs of inputs are needed:\n", len(m.Tables))
		for _, t := range m.Tables {
			fmt.Fprintf(w, "    %s with %s: %d x %d units, %.0f%% a plain product\n", t.A, t.B, len(t.UnitsA), len(t.UnitsB), 100*t.Purity)
		}
		fmt.Fprintln(w, "  Learned range:")
		for _, name := range []string{"Gx", "Gy", "Fx", "Fy"} {
			fmt.Fprintf(w, "    %s %.3g to %.3g\n", name, m.Ranges[name][0], m.Ranges[name][1])
		}
	}
	scenePrintStencils(w, "G from I", "Gx", "Gy", s.Gradient)
	scenePrintStencils(w, "V from two frames", "earlier", "later", s.Change)
	return nil
}

// sceneFormula spells the products nearest to the tables.
func sceneFormula(m *scene.MotionStructure) string {
	var terms []string
	for _, t := range m.Tables {
		terms = append(terms, fmt.Sprintf("%.3g %s·%s", t.Gain, t.A, t.B))
	}
	return strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "- ")
}

func scenePrintStencils(w io.Writer, title, left, right string, pair *scene.StencilPair) {
	if pair == nil {
		return
	}
	fmt.Fprintf(w, "\n%s: R² %.3f\n  %-26s%s\n", title, pair.R2, left, right)
	for y := range 3 {
		var sides [2]string
		for k, stencil := range pair.Stencils {
			for _, weight := range stencil[y] {
				sides[k] += fmt.Sprintf("%7.3f", math.Round(weight*1000)/1000+0) // adding 0 drops the sign of -0
			}
		}
		fmt.Fprintf(w, " %-26s%s\n", sides[0], sides[1])
	}
}

func sceneSummary(s scene.Structure) string {
	var found []string
	if s.Motion != nil {
		found = append(found, fmt.Sprintf("V ≈ %s (R² %.3f)", sceneFormula(s.Motion), s.Motion.R2))
	}
	if s.Gradient != nil {
		found = append(found, fmt.Sprintf("G from I (R² %.3f)", s.Gradient.R2))
	}
	if s.Change != nil {
		found = append(found, fmt.Sprintf("V from two frames (R² %.3f)", s.Change.R2))
	}
	return fmt.Sprintf("Learned from %s of frames: %s.", counted(s.Steps, "pair"), strings.Join(found, ", "))
}
