package format

import (
	"encoding/base64"

	flatbuffers "github.com/google/flatbuffers/go"
)

// arrowSchemaKey is the entry of a Parquet file in which Arrow, and so pandas,
// keeps what Parquet has no type for: categories, durations and time zones.
const arrowSchemaKey = "ARROW:schema"

// A newField is a column that the Arrow schema lacks or must retype.
type newField struct {
	place int
	name  string
	kind  Type
}

// amendArrowSchema puts fields into a stored schema, and fails if it is damaged.
//
// The schema is a FlatBuffer, whose offsets are relative and point forwards. So
// the old fields need no parsing: a new list follows the old message, and leads
// to a copy of it further on and to the new fields.
func amendArrowSchema(stored string, fields []newField) (_ string, err error) {
	defer guard(&err)
	const (
		frame                  = 8 // a marker and the message's length
		headerSlot, fieldsSlot = 8, 6
		word                   = flatbuffers.SizeUOffsetT
	)
	framed, err := base64.StdEncoding.DecodeString(stored)
	if err != nil {
		return "", err
	}
	old := framed[frame:]
	message := flatbuffers.Table{Bytes: old, Pos: flatbuffers.GetUOffsetT(old)}
	var schema flatbuffers.Table
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(headerSlot)))
	slot := flatbuffers.UOffsetT(schema.Offset(fieldsSlot))
	oldList, oldCount := schema.Vector(slot), min(schema.VectorLen(slot), len(old)/word)
	count := max(oldCount, fields[len(fields)-1].place+1)

	var out []byte
	put := func(data []byte) flatbuffers.UOffsetT {
		at := len(out)
		out = append(append(out, data...), make([]byte, -len(data)&7)...)
		return flatbuffers.UOffsetT(at)
	}
	point := func(from, to flatbuffers.UOffsetT) { flatbuffers.WriteUOffsetT(out[from:], to-from) }
	put(old)
	list := put(make([]byte, word*(1+count)))
	flatbuffers.WriteUint32(out[list:], uint32(count))
	point(schema.Pos+slot, list)
	again := put(old)
	for i := range flatbuffers.UOffsetT(oldCount) {
		point(list+word*(1+i), again+schema.Indirect(oldList+word*i))
	}
	for _, field := range fields {
		data := field.encode()
		point(list+flatbuffers.UOffsetT(word*(1+field.place)), put(data)+flatbuffers.GetUOffsetT(data))
	}
	flatbuffers.WriteUint32(framed[word:], uint32(len(out)))
	return base64.StdEncoding.EncodeToString(append(framed[:frame], out...)), nil
}

// encode makes a Field of Arrow's Schema.fbs, of the type that nodeFor gives an added column.
func (f newField) encode() []byte {
	const integer, floatingPoint, utf8, double = 2, 3, 5, 2
	b := flatbuffers.NewBuilder(0)
	name := b.CreateString(f.name)
	b.StartVector(flatbuffers.SizeUOffsetT, 0, flatbuffers.SizeUOffsetT)
	children := b.EndVector(0)
	b.StartObject(2)
	kind := byte(utf8)
	switch f.kind {
	case Integer:
		kind = integer
		b.PrependInt32Slot(0, 64, 0)
		b.PrependBoolSlot(1, true, false) // signed
	case Number:
		kind = floatingPoint
		b.PrependInt16Slot(0, double, 0)
	default:
	}
	details := b.EndObject()
	b.StartObject(6)
	b.PrependUOffsetTSlot(0, name, 0)
	b.PrependBoolSlot(1, true, false) // nullable
	b.PrependByteSlot(2, kind, 0)
	b.PrependUOffsetTSlot(3, details, 0)
	b.PrependUOffsetTSlot(5, children, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}
