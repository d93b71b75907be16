package cli

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // --zone must work where the system has no zone files
	"unicode"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/table"
)

// logFlags are the flags of every command that reads sensor logs.
type logFlags struct {
	options                                 table.Options
	every, zone, decimal, delimiter, header string
}

func (f *logFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Sheet, "sheet", "", "the worksheet to read, by `name` or number")
	flags.StringArrayVar(&o.Time, "time", nil, "the time `column`, also as DATE+CLOCK, COLUMN:UNIT or none; once, or once for each file")
	flags.StringArrayVar(&o.Names, "names", nil, "the columns' names, as a `list` with commas; once, or once for each file")
	flags.StringSliceVar(&o.Sensors, "sensors", nil, "the only `columns` that are sensors; * stands for any text")
	flags.StringSliceVar(&o.Ignore, "ignore", nil, "`columns` to pass through; * stands for any text")
	flags.StringSliceVar(&o.Missing, "missing", nil, "further `values` that mean a gap; none keeps markers such as -999")
	flags.StringVar(&o.By, "by", "", "the `column` that names the device, or none")
	flags.StringVar(&o.Tag, "tag", "", "in long form, the `column` that names the sensor, or none")
	flags.StringVar(&o.Value, "value", "", "in long form, the `column` of readings")
	flags.StringVar(&f.every, "every", "", "put the log on a regular grid with this `step`, such as 1min")
	flags.StringVar(&o.Dates, "dates", "", "the `order` in dates such as 03/04/2021: dmy or mdy")
	flags.StringVar(&f.zone, "zone", "", "the time `zone` of stamps without one, such as Europe/Berlin")
	flags.StringVar(&f.decimal, "decimal", "", "the decimal `mark`: point or comma")
	flags.StringVar(&f.delimiter, "delimiter", "", "the `character` between cells, or tab or blanks")
	flags.StringVar(&f.header, "header", "", "the `line` that has the names, or none")
	flags.StringVar(&o.Encoding, "encoding", "", "the `name` of the text's encoding if it is not UTF-8, such as windows-1252")
}

// open reads the logs named in args and prints how they were read. Known are the
// sensors of a model, or nil. The caller closes the log.
func (f *logFlags) open(cmd *cobra.Command, args, known []string) (*table.Log, error) {
	log, err := f.openSilently(cmd, args, known)
	if err != nil {
		return nil, err
	}
	for _, note := range log.Notes() {
		cmd.PrintErrln("note:", logPrintable(note))
	}
	return log, nil
}

func (f *logFlags) openSilently(cmd *cobra.Command, args, known []string) (*table.Log, error) {
	options, err := f.parse()
	if err != nil {
		return nil, err
	}
	if err := options.Check(len(args)); err != nil {
		return nil, wrongCall("%w", err)
	}
	report, finish := progress("reading")
	defer finish()
	options.Known, options.Stdin, options.Progress = known, cmd.InOrStdin(), report
	return table.Open(cmd.Context(), args, options)
}

func (f *logFlags) parse() (table.Options, error) {
	o := f.options
	var ok bool
	var err error
	if o.Decimal, ok = map[string]byte{"": 0, "point": '.', "dot": '.', ".": '.', "comma": ',', ",": ','}[f.decimal]; !ok {
		return o, wrongCall("--decimal is point or comma, not %q", f.decimal)
	}
	if o.Delimiter, ok = map[string]byte{"": 0, "tab": '\t', `\t`: '\t', "blanks": ' ', "space": ' ', "comma": ',', "semicolon": ';'}[f.delimiter]; !ok {
		if o.Delimiter = f.delimiter[0]; len(f.delimiter) > 1 {
			return o, wrongCall("--delimiter is one character, tab or blanks, not %q", f.delimiter)
		}
	}
	if f.header == table.None {
		o.Header = table.NoHeader
	} else if o.Header, err = strconv.Atoi(f.header); f.header != "" && (err != nil || o.Header < 1) {
		return o, wrongCall("--header is a line number or none, not %q", f.header)
	}
	if f.zone != "" {
		if o.Zone, err = time.LoadLocation(f.zone); err != nil {
			return o, wrongCall("--zone %s is not known; name it like Europe/Berlin", f.zone)
		}
	}
	if f.every != "" {
		if o.Every, ok = live.ParseSpan(f.every); !ok {
			return o, wrongCall("--every is a step such as 500ms, 10s, 1min, 2h or 1d, not %q", f.every)
		}
	}
	return o, nil
}

// logPrintable keeps a file's control characters from reaching the terminal.
func logPrintable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return '\ufffd'
		}
		return c
	}, text)
}
