package format

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	thrift "github.com/parquet-go/parquet-go/format"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/stamp"
)

// A parquetColumn turns the values of a leaf column into text and back.
type parquetColumn struct {
	parquet.LeafColumn
	kind     Type
	physical parquet.Kind
	logical  thrift.LogicalTypeValue
	unit     time.Duration // of a time
	scale    int           // of a decimal
	unsigned bool
	bits     int
	opaque   bool // a list, or bytes that are no text
}

func describeColumn(leaf parquet.LeafColumn) parquetColumn {
	c := parquetColumn{LeafColumn: leaf, kind: Text, physical: leaf.Node.Type().Kind(), bits: 64, opaque: leaf.MaxRepetitionLevel > 0}
	switch c.physical {
	case parquet.Boolean:
		c.kind = Bool
	case parquet.Int32:
		c.kind, c.bits = Integer, 32
	case parquet.Int64:
		c.kind = Integer
	case parquet.Int96:
		c.kind = Time
	case parquet.Float, parquet.Double:
		c.kind = Number
	default:
	}
	if logical := leaf.Node.Type().LogicalType(); logical != nil {
		c.logical = logical.Value
	}
	units := map[string]time.Duration{"MILLIS": time.Millisecond, "MICROS": time.Microsecond, "NANOS": time.Nanosecond}
	switch t := c.logical.(type) {
	case *thrift.TimestampType:
		if c.kind, c.unit = Time, units[t.Unit.String()]; t.IsAdjustedToUTC {
			c.kind = ZonedTime
		}
	case *thrift.DateType:
		c.kind, c.unit = Time, 24*time.Hour
	case *thrift.TimeType:
		c.kind, c.unit = Text, units[t.Unit.String()]
	case *thrift.DecimalType:
		c.kind, c.scale = Number, int(min(max(t.Scale, 0), 76))
	case *thrift.IntType:
		c.unsigned, c.bits = !t.IsSigned, int(t.BitWidth)
	case *thrift.NullType:
		c.kind = Empty
	}
	c.opaque = c.opaque || c.physical == parquet.FixedLenByteArray && !c.isDecimal()
	return c
}

func (c *parquetColumn) isDecimal() bool {
	_, ok := c.logical.(*thrift.DecimalType)
	return ok
}

func (c *parquetColumn) integer(v parquet.Value) int64 {
	switch {
	case c.physical == parquet.Int32 && c.unsigned:
		return int64(v.Uint32())
	case c.physical == parquet.Int32:
		return int64(v.Int32())
	}
	return v.Int64()
}

// appendText writes a value that is not null as a cell of CSV.
func (c *parquetColumn) appendText(dst []byte, v parquet.Value) []byte {
	switch {
	case c.opaque:
		return append(dst, "(not a single value)"...)
	case c.physical == parquet.Double && !math.IsNaN(v.Double()):
		return cell.AppendShortest(dst, v.Double())
	case c.physical == parquet.Float && !math.IsNaN(float64(v.Float())):
		return strconv.AppendFloat(dst, float64(v.Float()), 'f', -1, 32)
	case c.physical == parquet.Double || c.physical == parquet.Float:
		return dst
	case c.kind == Bool:
		return strconv.AppendBool(dst, v.Boolean())
	case c.isDecimal():
		return append(dst, new(big.Rat).SetFrac(c.unscaled(v), c.denominator()).FloatString(c.scale)...)
	case c.physical == parquet.Int96:
		const julianDayOf1970 = 2440588
		parts := v.Int96()
		return stamp.AppendISO(dst, (int64(parts[2])-julianDayOf1970)*int64(24*time.Hour)+int64(parts[1])<<32+int64(parts[0]))
	case c.unit != 0:
		return c.appendTime(dst, c.integer(v))
	case c.kind == Integer && c.unsigned && c.physical == parquet.Int64:
		return strconv.AppendUint(dst, v.Uint64(), 10)
	case c.kind == Integer:
		return strconv.AppendInt(dst, c.integer(v), 10)
	}
	return delim.CSV.AppendCell(dst, v.ByteArray())
}

func (c *parquetColumn) appendTime(dst []byte, ticks int64) []byte {
	switch {
	case c.kind == Text:
		return appendHours(dst, time.Duration(ticks)*c.unit)
	case c.unit > time.Second:
		return time.Unix(ticks*86400, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	perSecond := int64(time.Second / c.unit)
	when := time.Unix(ticks/perSecond, ticks%perSecond*int64(c.unit)).UTC()
	if dst = when.AppendFormat(dst, time.RFC3339Nano); c.kind == Time {
		return dst[:len(dst)-1] // without its Z
	}
	return dst
}

func (c *parquetColumn) denominator() *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.scale)), nil)
}

// unscaled reads a decimal, whose bytes are a big-endian two's complement.
func (c *parquetColumn) unscaled(v parquet.Value) *big.Int {
	if c.physical == parquet.Int32 || c.physical == parquet.Int64 {
		return big.NewInt(c.integer(v))
	}
	data := v.ByteArray()
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

// value is the cell in the column's type, or null if it does not fit.
func (c *parquetColumn) value(from Cell) (parquet.Value, error) {
	v := parquet.NullValue()
	numeric := from.Type == Number || from.Type == Integer || from.Type == Bool
	switch {
	case len(from.Text) == 0:
	case c.isDecimal():
		var err error
		if v, err = c.decimal(from.Value); err != nil {
			return v, err
		}
	case c.physical == parquet.ByteArray:
		v = parquet.ByteArrayValue([]byte(strings.ToValidUTF8(string(from.Text), "\ufffd")))
	case from.Type == Time || from.Type == ZonedTime:
		v = parquet.Int64Value(from.Unix)
	case !numeric:
	case c.physical == parquet.Boolean:
		v = parquet.BooleanValue(from.Value != 0)
	case c.physical == parquet.Double:
		v = parquet.DoubleValue(from.Value)
	case c.physical == parquet.Float:
		v = parquet.FloatValue(float32(from.Value))
	default:
		v = c.whole(from)
	}
	if v.IsNull() {
		return v.Level(0, 0, c.ColumnIndex), nil
	}
	return v.Level(0, c.MaxDefinitionLevel, c.ColumnIndex), nil
}

// whole keeps a number within the column's integer type.
func (c *parquetColumn) whole(from Cell) parquet.Value {
	n, err := strconv.ParseInt(string(from.Text), 10, 64)
	if err != nil {
		n = int64(math.Round(min(max(from.Value, -9e18), 9e18)))
	}
	if bits := min(max(c.bits, 8), 64); c.unsigned {
		n = min(max(n, 0), math.MaxInt64>>max(63-bits, 0))
	} else {
		n = min(max(n, math.MinInt64>>(64-bits)), math.MaxInt64>>(64-bits))
	}
	if c.physical == parquet.Int32 {
		return parquet.Int32Value(int32(n))
	}
	return parquet.Int64Value(n)
}

func (c *parquetColumn) decimal(x float64) (parquet.Value, error) {
	digits := strings.Replace(strconv.FormatFloat(x, 'f', c.scale, 64), ".", "", 1)
	n, _ := new(big.Int).SetString(digits, 10)
	size := c.Node.Type().Length()
	if c.physical != parquet.FixedLenByteArray {
		size = 32
	}
	if t, ok := c.logical.(*thrift.DecimalType); ok && len(strings.TrimLeft(digits, "-0")) > int(t.Precision) || n.BitLen() >= 8*size {
		return parquet.Value{}, fmt.Errorf("%g does not fit the decimal type of column %s", x, strings.Join(c.Path, "."))
	}
	switch c.physical {
	case parquet.Int32:
		return parquet.Int32Value(int32(n.Int64())), nil
	case parquet.Int64:
		return parquet.Int64Value(n.Int64()), nil
	default:
		if n.Sign() < 0 {
			n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		}
		return c.physical.Value(n.FillBytes(make([]byte, size))), nil
	}
}
