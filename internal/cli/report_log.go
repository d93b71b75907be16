package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// reportFindings are what a model finds in a log.
type reportFindings struct {
	*subject
	paths   []string
	model   *noether.Model
	columns []noether.SensorFacts // as Fill has them
	survey  *report.Survey

	traces   *report.Traces
	filled   *noether.FillSummary
	events   []noether.Event
	network  *report.Network
	scores   *noether.Evaluation
	unscored error // why there are no scores; a short log still gets the rest of its page
}

func (o *reportOptions) logPage(cmd *cobra.Command, args []string) (report.Page, error) {
	s, err := o.open(cmd, args, o.out)
	if err != nil {
		return report.Page{}, err
	}
	defer s.log.Close()
	tracking, err := o.tracker.config(s.log.Layout().Step)
	if err != nil {
		return report.Page{}, err
	}
	s.suspect = true
	f := &reportFindings{subject: s, paths: args}
	if f.model, err = s.model(cmd); err != nil {
		return report.Page{}, err
	}
	if err := f.gather(cmd.Context(), tracking); err != nil {
		return report.Page{}, s.locate(err)
	}
	return f.page()
}

func (f *reportFindings) gather(ctx context.Context, tracking noether.TrackerConfig) (err error) {
	if err := f.model.Accepts(f.log.Layout()); err != nil {
		return err
	}
	if f.survey, err = report.NewSurvey(ctx, f.log); err != nil {
		return err
	}
	f.describeColumns()
	done, finish := progress("drawing")
	defer finish()

	// A tracker works on one core, which leaves the others to the rest.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		f.events, err = f.model.Check(ctx, f.log, noether.CheckConfig{TrackerConfig: tracking, Progress: done}, nil)
		return err
	})
	group.Go(func() (err error) {
		if f.traces, err = report.NewTraces(ctx, f.survey, f.columns); err != nil {
			return err
		}
		if f.filled, err = f.model.Fill(ctx, f.log, noether.FillConfig{Intervals: true}, f.traces.Add); err != nil {
			return err
		}
		f.network, err = report.NewNetwork(ctx, f.model, f.survey)
		return err
	})
	group.Go(func() error {
		if f.loaded != nil {
			f.scores, f.unscored = f.loaded.Evaluate(ctx, f.log)
		} else {
			f.scores, f.unscored = noether.Evaluate(ctx, f.log, f.config)
		}
		return ctx.Err()
	})
	return group.Wait()
}

func (f *reportFindings) describeColumns() {
	layout, known := f.log.Layout(), map[string]noether.SensorFacts{}
	for _, facts := range f.model.Describe().Sensors {
		known[facts.Name] = facts
	}
	for column, name := range f.model.Columns(layout) {
		facts := known[name]
		if facts.Name = name; column < len(layout.Sensors) {
			facts.Unit = cmp.Or(facts.Unit, layout.Sensors[column].Unit)
		}
		f.columns = append(f.columns, facts)
	}
}

func (f *reportFindings) page() (report.Page, error) {
	f.borrowErrors()
	gaps, faults := f.gaps(), f.faults()
	page := report.Page{
		Kind: "Sensor report", Subtitle: f.extent(), Answer: gaps.answer() + " " + faults.answer(),
		Cards: []report.Card{gaps.missingCard(), gaps.filledCard(), faults.card()},
	}
	if len(f.events) > 0 {
		page.Sections = append(page.Sections, faults.section())
	}
	traces, err := f.traceSection()
	if err != nil {
		return page, err
	}
	page.Sections = append(page.Sections, traces)
	if gaps.missing > 0 {
		page.Sections = append(page.Sections, gaps.section())
	}
	page.Sections = append(page.Sections, reportNetwork(f.model, f.network, true), f.accuracy())
	if notes := f.log.Notes(); len(notes) > 0 {
		page.Sections = append(page.Sections, report.Section{ID: "reading", Title: "How the log was read", Notes: f.withoutFolders(notes)})
	}
	return page, nil
}

func (f *reportFindings) extent() string {
	layout := f.log.Layout()
	parts := []string{counted(len(layout.Sensors), "sensor"), counted(f.survey.Rows, "row")}
	if devices := len(f.log.Describe().Devices); devices > 1 {
		parts = append(parts, counted(devices, "device"))
	}
	if layout.Step > 0 {
		parts = append(parts, spelledDuration(layout.Step)+" apart")
	}
	if !f.survey.First.IsZero() {
		parts = append(parts, f.spellTime(f.survey.First)+" to "+f.spellTime(f.survey.Last))
	}
	if f.loaded != nil {
		parts = append(parts, "judged by an earlier model")
	}
	return strings.Join(parts, " · ")
}

// spellTime is as fine as the log's step, and agrees with the traces' axis.
func (f *reportFindings) spellTime(t time.Time) string {
	switch step := f.log.Layout().Step; {
	case step >= 24*time.Hour:
		return t.Format(time.DateOnly)
	case step >= time.Minute:
		return t.Format("2006-01-02 15:04")
	case step >= time.Second:
		return t.Format(time.DateTime)
	}
	return t.Format("2006-01-02 15:04:05.000")
}

func (f *reportFindings) traceSection() (report.Section, error) {
	const mostDevices = 500
	section := report.Section{
		ID: "traces", Nav: "Traces", Title: "Each sensor's trace", Traces: f.traces,
		Text: []string{"Drag across a trace to zoom all of them, and double-click to go back. The keys + − ← → and 0 do the same."},
	}
	events, faultyRows := map[string]int{}, map[string]int{}
	for _, e := range f.events {
		if e.Kind != noether.Change {
			events[e.Sensor]++
			faultyRows[e.Sensor] += reportLength(e)
		}
	}
	var remarks []report.Remark
	for _, s := range f.filled.Sensors {
		var parts []string
		if events[s.Name] > 0 {
			parts = append(parts, counted(events[s.Name], "fault"))
		}
		switch {
		case s.Unlearned && s.Missing == f.survey.Rows:
			parts = append(parts, "no readings")
		case s.Unlearned:
			parts = append(parts, "unknown to the model, so neither filled nor checked")
		case s.Virtual:
			parts = append(parts, "not in the log, so wholly estimated")
		case s.Filled > 0:
			parts = append(parts, grouped(s.Filled)+" filled")
		}
		remarks = append(remarks, report.Remark{Text: strings.Join(parts, " · "), Urgency: float64(faultyRows[s.Name]) + float64(s.Missing)/float64(f.survey.Rows+1)})
	}
	if left := f.traces.Annotate(remarks); left > 0 {
		section.Notes = append(section.Notes, fmt.Sprintf("The page has no room for the last %s; --sensors picks others.", counted(left, "sensor")))
	}
	if f.traces.Stride > 1 {
		section.Notes = append(section.Notes, fmt.Sprintf(
			"To keep the page small, every %s are drawn as their lowest and highest value, so no spike is lost. A report of a shorter stretch shows every row.", counted(f.traces.Stride, "row")))
	}
	if !f.survey.First.IsZero() {
		section.Notes = append(section.Notes, "Times that have a zone are shown in UTC.")
	}
	if len(f.log.Describe().Devices) < 2 || len(f.survey.Starts) > mostDevices {
		return section, nil
	}
	last := ""
	for _, row := range slices.Concat([]int{0}, f.survey.Starts) {
		label, err := f.log.Label(row)
		if err != nil {
			return section, err
		}
		if label.Device != last {
			f.traces.NameDevice(row, label.Device)
			last = label.Device
		}
	}
	return section, nil
}

// withoutFolders keeps the paths of the user's machine off the page.
func (f *reportFindings) withoutFolders(notes []string) []string {
	notes = slices.Clone(notes)
	for i := range notes {
		for _, path := range f.paths {
			notes[i] = strings.ReplaceAll(notes[i], path, filepath.Base(path))
		}
	}
	return notes
}
