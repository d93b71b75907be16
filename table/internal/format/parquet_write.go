package format

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// An orderedGroup keeps its fields in order, where a [parquet.Group] sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) Fields() []parquet.Field { return g.fields }

func (g *orderedGroup) add(name string, node parquet.Node) {
	g.Group[name] = node
	g.fields = append(g.fields, parquet.Group{name: node}.Fields()[0])
}

func nodeFor(kind Type) parquet.Node {
	node := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	switch kind {
	case Number, Empty:
		node = parquet.Leaf(parquet.DoubleType)
	case Integer:
		node = parquet.Int(64)
	case Bool:
		node = parquet.Leaf(parquet.BooleanType)
	case Time, ZonedTime:
		node = parquet.TimestampAdjusted(parquet.Nanosecond, kind == ZonedTime)
	default:
	}
	return parquet.Optional(node)
}

// A parquetSink writes new rows or, if it has a source, that file's with changes.
type parquetSink struct {
	writer  *parquet.GenericWriter[any]
	columns []parquetColumn

	source *parquetRows
	rows   []parquet.Row // those not yet written
	first  int           // the record of rows[0]
}

// rowGroupValues bounds the memory of writing.
const rowGroupValues = 4 << 20

func newParquetSink(w io.Writer, name string, root *orderedGroup, options ...parquet.WriterOption) *parquetSink {
	schema := parquet.NewSchema(name, root)
	s := &parquetSink{columns: leafColumns(schema)}
	options = append(options, schema, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.PageBufferSize(min(max(8<<20/len(s.columns), 4<<10), 256<<10)),
		parquet.MaxRowsPerRowGroup(int64(max(1024, rowGroupValues/len(s.columns)))))
	s.writer = parquet.NewGenericWriter[any](w, options...)
	return s
}

func createParquet(w io.Writer, schema Schema) Sink {
	root := &orderedGroup{Group: parquet.Group{}}
	for j, name := range schema.Names {
		root.add(name, nodeFor(schema.Types[j]))
	}
	return newParquetSink(w, "schema", root)
}

func patchParquet(w io.Writer, source *Source, schema Schema, kept int) (_ Sink, err error) {
	defer guard(&err)
	reader, err := source.openParquet()
	if err != nil {
		return nil, err
	}
	root := &orderedGroup{Group: parquet.Group{}}
	var changed []newField
	for place, field := range reader.file.Schema().Fields() {
		var node parquet.Node = field
		// A column of nothing but nulls has no type that could hold a number.
		if field.Leaf() && describeColumn(parquet.LeafColumn{Node: field}).kind == Empty {
			node, changed = nodeFor(Number), append(changed, newField{place, field.Name(), Number})
		}
		root.add(field.Name(), node)
	}
	for j := kept; j < len(schema.Names); j++ {
		changed = append(changed, newField{len(root.fields), schema.Names[j], schema.Types[j]})
		root.add(schema.Names[j], nodeFor(schema.Types[j]))
	}
	var options []parquet.WriterOption
	for _, entry := range reader.file.Metadata().KeyValueMetadata {
		if entry.Key == arrowSchemaKey && changed != nil {
			if entry.Value, err = amendArrowSchema(entry.Value, changed); err != nil {
				continue // readers do without it
			}
		}
		options = append(options, parquet.KeyValueMetadata(entry.Key, entry.Value))
	}
	s := newParquetSink(w, reader.file.Schema().Name(), root, options...)
	s.source = reader
	return s, nil
}

// advance writes the rows in hand until they include record, or the source ends.
func (s *parquetSink) advance(record int) error {
	for record >= s.first+len(s.rows) {
		if _, err := s.writer.WriteRows(s.rows); err != nil {
			return err
		}
		s.first += len(s.rows)
		var err error
		if s.rows, err = s.source.next(s.rows); err != nil || len(s.rows) == 0 {
			return err
		}
		for i := range s.rows {
			for j := len(s.source.columns); j < len(s.columns); j++ {
				s.rows[i] = append(s.rows[i], parquet.NullValue().Level(0, 0, j))
			}
		}
	}
	return nil
}

func (s *parquetSink) Row(record int, cells []Cell) (err error) {
	defer guard(&err)
	if s.source == nil {
		return s.newRow(cells)
	}
	if err := s.advance(record); err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return errors.New("the Parquet file changed while it was read")
	}
	row, at := s.rows[record-s.first], 0
	for _, c := range cells {
		for row[at].Column() < c.Column {
			at++
		}
		if row[at], err = s.columns[c.Column].value(c); err != nil {
			return err
		}
	}
	return nil
}

func (s *parquetSink) newRow(cells []Cell) error {
	s.rows = slices.Grow(s.rows, 1)[:len(s.rows)+1]
	row := &s.rows[len(s.rows)-1]
	*row = (*row)[:0]
	for _, c := range cells {
		v, err := s.columns[c.Column].value(c)
		if err != nil {
			return err
		}
		*row = append(*row, v)
	}
	if len(s.rows) < 64 {
		return nil
	}
	_, err := s.writer.WriteRows(s.rows)
	s.rows = s.rows[:0]
	return err
}

func (s *parquetSink) Close() (err error) {
	defer guard(&err)
	if s.source != nil {
		err = s.advance(math.MaxInt)
	} else {
		_, err = s.writer.WriteRows(s.rows)
	}
	if err != nil {
		return err
	}
	return s.writer.Close()
}
