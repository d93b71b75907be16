package table

import (
	"context"
	"slices"
)

// An attribute is what a column of a log in long form says on all rows of one
// tag, such as its host or measurement. New rows of the tag say it too.
type attribute struct {
	text   string
	rows   int
	varies bool
}

// attributes lists them by the column of the wide table and then of the file.
// It is nil if the file has no further columns.
func (x *longIndex) attributes(ctx context.Context) ([][]attribute, error) {
	file := x.file
	further := slices.DeleteFunc(slices.Clone(file.columns), func(c *column) bool {
		return c.role == tag || c.role == device || c.role == padding || c == file.long.value ||
			slices.Contains(file.clock.columns, c) || isKeyName(c.name, qualityWords) // a grade is of a measurement
	})
	if len(further) == 0 {
		return nil, nil
	}
	all := make([][]attribute, x.width)
	err := file.eachRow(ctx, func(at *cursor, _ chunk) error {
		place := x.cells[at.row]
		if place.row < 0 {
			return nil
		}
		if all[place.column] == nil {
			all[place.column] = make([]attribute, further[len(further)-1].index+1)
		}
		for _, c := range further {
			a, text := &all[place.column][c.index], at.Cell(c.index)
			if a.rows++; a.rows == 1 {
				a.text = string(text)
			}
			a.varies = a.varies || a.text != string(text)
		}
		return nil
	})
	return all, err
}

// attribute returns what column j of the file says of result k, if anything.
func (w *longWriter) attribute(k, j int) string {
	if w.described == nil || k >= len(w.log.sensors) {
		return ""
	}
	if all := w.described[w.log.sensors[k].index]; j < len(all) && all[j].rows > 1 && !all[j].varies {
		return all[j].text
	}
	return ""
}
