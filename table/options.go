package table

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/noether/noether/table/internal/sniff"
)

// NoHeader as [Options.Header] says that the first row is data.
const NoHeader = sniff.NoHeader

// None turns a search off when it is given as Time, By, Tag or one of Missing.
const None = "none"

// Options overrule what [Open] would find by itself. The zero value suits most
// files. A column is given by its name or by its number, counted from 1.
type Options struct {
	Sheet     string // of a workbook; by default the first that has data
	Encoding  string // of text without a byte-order mark; by default UTF-8
	Delimiter byte   // a space stands for any run of blanks
	Decimal   byte   // '.' or ','
	Header    int    // the header's line, counted from 1

	// Time names the time column, as COLUMN, DATE+CLOCK or COLUMN:UNIT. It has one
	// entry for all files or one for each. The units are ns, us, ms, s, min, h,
	// d and excel.
	Time  []string
	Dates string         // "dmy" or "mdy", for dates such as 03/04/2021
	Zone  *time.Location // of stamps that name none
	Every time.Duration  // the step of a regular grid to put the log on

	// Names replace the header's names: one comma-separated list for all files,
	// or one for each.
	Names []string
	// Sensors are the only columns to take as sensors, and Ignore those to pass
	// through. Both take patterns with *.
	Sensors, Ignore []string
	// Known are the sensors of a model. A column with such a name is a sensor
	// whatever it looks like. The log need not have them all.
	Known []string
	// Missing are further numbers and words that mean a gap.
	Missing []string

	By         string // the column that names the device
	Tag, Value string // the columns of a log in long form

	Stdin    io.Reader          // what "-" reads; by default os.Stdin
	Progress func(done float64) // from 0 to 1, for each file
}

// forFile picks a file's entry from a list that has one for all or one for each.
func forFile(entries []string, file int) string {
	if len(entries) == 0 {
		return ""
	}
	return entries[min(file, len(entries)-1)]
}

// Check finds the mistakes in options for that many files that show without reading one.
func (o *Options) Check(files int) error {
	switch {
	case files == 0:
		return errors.New("no log is named")
	case len(o.Time) > 1 && len(o.Time) != files || len(o.Names) > 1 && len(o.Names) != files:
		return fmt.Errorf("give --time and --names once for all files, or once for each of the %s", count(files, "file"))
	case o.Dates != "" && o.Dates != "dmy" && o.Dates != "mdy":
		return fmt.Errorf("--dates is dmy or mdy, not %q", o.Dates)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return errors.New("--decimal is point or comma")
	case o.Delimiter == '"' || o.Delimiter == '\n' || o.Delimiter == '\r':
		return fmt.Errorf("%q cannot be a delimiter", o.Delimiter)
	case o.Every < 0:
		return errors.New("--every must be positive")
	}
	return nil
}
