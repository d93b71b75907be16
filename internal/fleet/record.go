package fleet

import (
	"encoding/binary"
	"errors"
)

// The stored records, all under storeVersion. A number is an unsigned varint,
// and a text is its length and its bytes.
//
//	rows message:  catalog revision, then parcels to its end
//	parcel:        reply subject, number of items, items
//	item:          kind, line number, device, text
//	device state:  sequence of its last rows message, catalog revision,
//	               model's name, then the state of a live.Device

var errDamaged = errors.New("a stored record is damaged")

type itemKind uint64

const (
	lineItem   itemKind = iota // a row, or a request to accept a sensor
	assignItem                 // the text names the device's model
	forgetItem
)

// An item is one thing that a device's worker must do, in order.
type item struct {
	kind   itemKind
	line   int
	device string
	text   []byte
}

func (it item) size() int { return len(it.device) + len(it.text) + 10 }

// A parcel is the items of one request for one partition.
type parcel struct {
	reply string // where its receipt goes; may be empty
	items []item
}

func appendText[T string | []byte](data []byte, text T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func (p parcel) append(data []byte) []byte {
	data = binary.AppendUvarint(appendText(data, p.reply), uint64(len(p.items)))
	for _, it := range p.items {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(it.kind)), uint64(it.line))
		data = appendText(appendText(data, it.device), it.text)
	}
	return data
}

// A recordReader takes fields off a record. After an error they are all zero.
type recordReader struct {
	rest []byte
	err  error
}

func (r *recordReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.err = nil, errDamaged
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *recordReader) text() []byte {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.rest, r.err = nil, errDamaged
		return nil
	}
	text := r.rest[:n]
	r.rest = r.rest[n:]
	return text
}

// readRows splits a rows message. The items point into data.
func readRows(data []byte) (revision uint64, parcels []parcel, err error) {
	r := recordReader{rest: data}
	revision = r.number()
	for len(r.rest) > 0 {
		p, device := parcel{reply: string(r.text())}, ""
		count := r.number()
		p.items = make([]item, 0, min(count, uint64(len(r.rest))))
		for ; count > 0 && r.err == nil; count-- {
			kind, line := itemKind(r.number()), int(r.number())
			if name := r.text(); string(name) != device {
				device = string(name)
			}
			p.items = append(p.items, item{kind, line, device, r.text()})
		}
		parcels = append(parcels, p)
	}
	return revision, parcels, r.err
}
