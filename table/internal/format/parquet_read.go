package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/noether/noether/table/internal/delim"
)

// parquetRows reads a file's rows, group after group.
type parquetRows struct {
	file    *parquet.File
	columns []parquetColumn
	groups  []parquet.RowGroup
	rows    parquet.Rows
}

func (s *Source) openParquet() (r *parquetRows, err error) {
	defer guard(&err)
	file, err := parquet.OpenFile(s.original, s.original.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(32<<10))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged or cut short: %w", err)
	}
	return &parquetRows{file: file, columns: leafColumns(file.Schema()), groups: file.RowGroups()}, nil
}

func leafColumns(schema *parquet.Schema) []parquetColumn {
	var columns []parquetColumn
	for _, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		leaf.Path = path
		columns = append(columns, describeColumn(leaf))
	}
	return columns
}

// next reads some rows into the room of rows. They are valid until the next
// call, and there are none at the end.
func (r *parquetRows) next(rows []parquet.Row) (_ []parquet.Row, err error) {
	defer guard(&err)
	if rows == nil {
		rows = make([]parquet.Row, max(1, min(int(min(r.file.NumRows(), 1<<14)), 1<<14/len(r.columns))))
	}
	for rows = rows[:cap(rows)]; len(r.groups) > 0; {
		if r.rows == nil {
			r.rows = r.groups[0].Rows()
		}
		n, err := r.rows.ReadRows(rows)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the Parquet file is damaged: %w", err)
		}
		if n > 0 {
			return rows[:n], nil
		}
		if err := r.rows.Close(); err != nil {
			return nil, err
		}
		r.rows, r.groups = nil, r.groups[1:]
	}
	return rows[:0], nil
}

func (s *Source) readParquet(ctx context.Context) error {
	s.Format = Parquet
	reader, err := s.openParquet()
	if err != nil {
		return err
	}
	if len(reader.columns) == 0 {
		return errors.New("it has no columns")
	}
	left := unpackLimit(s.original.Size())
	unpacked := 0.0
	for _, group := range reader.file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			unpacked += float64(max(chunk.MetaData.TotalUncompressedSize, chunk.MetaData.NumValues))
		}
	}
	if unpacked > float64(left) {
		return errTooLarge
	}
	for _, c := range reader.columns {
		name := strings.Join(c.Path, ".")
		if c.MaxRepetitionLevel > 0 {
			name = strings.TrimSuffix(name, ".list.element")
		}
		s.Names, s.Types = append(s.Names, name), append(s.Types, c.kind)
		if c.opaque {
			s.Types[len(s.Types)-1] = Text
			s.Notes = append(s.Notes, fmt.Sprintf("column %s holds lists or bytes, which only Parquet output keeps", name))
		}
	}
	return s.setText(func(w io.Writer) error {
		jobs := make([]*parquetJob, delim.Workers(int64(unpacked)))
		for i := range jobs {
			jobs[i] = &parquetJob{reader: reader, w: w, left: &left}
		}
		return delim.Run(ctx, jobs)
	})
}

// A parquetJob turns rows into text.
type parquetJob struct {
	reader *parquetRows
	w      io.Writer
	left   *int64
	rows   []parquet.Row
	text   []byte
}

func (j *parquetJob) Take() (found bool, err error) {
	if j.rows, err = j.reader.next(j.rows); err != nil {
		return false, err
	}
	if slices.ContainsFunc(j.reader.columns, func(c parquetColumn) bool { return c.physical >= parquet.ByteArray || c.physical == parquet.Int96 }) {
		for _, row := range j.rows {
			cloneBytes(row)
		}
	}
	return len(j.rows) > 0, nil
}

// cloneBytes frees a row from the reader's pages.
func cloneBytes(row parquet.Row) {
	for i, v := range row {
		if kind := v.Kind(); kind >= parquet.ByteArray || kind == parquet.Int96 {
			row[i] = v.Clone()
		}
	}
}

func (j *parquetJob) Work() (err error) {
	defer guard(&err)
	j.text = j.text[:0]
	for _, row := range j.rows {
		last := -1
		for _, v := range row {
			column := v.Column()
			if column == last {
				continue
			}
			if last = column; column > 0 {
				j.text = append(j.text, ',')
			}
			if !v.IsNull() {
				j.text = j.reader.columns[column].appendText(j.text, v)
			}
		}
		if j.text = append(j.text, '\n'); len(j.text) > unpackFloor {
			return errTooLarge
		}
	}
	return nil
}

func (j *parquetJob) Commit() error {
	if *j.left -= int64(len(j.text)); *j.left < 0 {
		return errTooLarge
	}
	_, err := j.w.Write(j.text)
	return err
}
