package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/scene"
	"github.com/noether/noether/transport"
)

type reportOptions struct {
	modelFlags
	tracker trackerFlags
	out     output
}

func newReportCommand() *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report LOG...|MODEL -o PAGE.html",
		Short: "Show a log or a model on one page",
		Long: `Report writes one HTML file that works offline. For a log it shows what was missing,
how well it can be filled, which sensors look faulty, and the relations behind that.
Without -m it learns from the log itself. For a model it shows what was learned.`,
		Example: `  noether report plant.csv -o plant.html
  noether report -m plant.npz today.csv -o today.html
  noether report operators.npz -o operators.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.out.register(cmd, "write the page to this `file`; - is standard output")
	o.tracker.register(cmd)
	o.register(cmd)
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, args []string) error {
	switch extension := strings.ToLower(filepath.Ext(o.out.path)); {
	case o.out.path == "":
		return wrongCall("name the page with -o, such as -o report.html")
	case !slices.Contains([]string{"", ".html", ".htm"}, extension):
		return wrongCall("a report is an HTML page, so %s should end in .html", o.out.path)
	}
	page, err := o.page(cmd, args)
	if err != nil {
		return err
	}
	page.Title = reportTitle(args)
	if err := o.out.write(cmd, page.Write); err != nil {
		return err
	}
	cmd.PrintErrln(logPrintable(page.Answer))
	return nil
}

func (o *reportOptions) page(cmd *cobra.Command, args []string) (report.Page, error) {
	path := args[0]
	kind, err := archive.Kind(path)
	switch {
	case err != nil:
		return report.Page{}, err
	case kind == "":
		return o.logPage(cmd, args)
	case len(args) > 1 || o.path != "":
		return report.Page{}, wrongCall("%s is a model, which is shown alone; for a log, use -m %[1]s LOG", path)
	}
	if err := o.out.spare(path); err != nil {
		return report.Page{}, err
	}
	switch kind {
	case noether.FileKind:
		return reportRelations(cmd.Context(), path)
	case transport.FileKind:
		return reportTransport(path)
	case depth.FileKind:
		return reportDepth(path)
	case scene.FileKind:
		return reportScene(path)
	}
	return report.Page{}, fmt.Errorf("%s: this release knows no model of kind %q; upgrade Noether", path, kind)
}

// reportTitle leaves out folders, which a page that is mailed should not tell.
func reportTitle(paths []string) string {
	var names []string
	for _, path := range paths {
		if path == "-" {
			path = "Standard input"
		}
		names = append(names, filepath.Base(path))
	}
	return reportList(names, 3)
}

// reportList names a few things as a sentence would.
func reportList(names []string, most int) string {
	if last := len(names) - 1; last > 0 && last < most {
		return someNames(names[:last], last) + " and " + logPrintable(names[last])
	}
	return someNames(names, most)
}

// reportPercent never rounds a share to nothing, or to everything.
func reportPercent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "under 0.1%"
	case share > 0.999 && share < 1:
		return "over 99.9%"
	case share > 0.99:
		return rounded(100*share, 3) + "%"
	}
	return rounded(100*share, 2) + "%"
}

// reportVerb picks the form that goes with n things.
func reportVerb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}
