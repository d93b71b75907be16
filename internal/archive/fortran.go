package archive

import "sync"

// windowBytes bounds the memory for reading an array in Fortran order.
var windowBytes = 128 << 20

// A window holds some rows of a Fortran-order array, in row-major order. One
// row is spread over the whole file, so many are gathered on each pass.
type window struct {
	sync.Mutex
	first, rows int
	raw         []byte
}

func readFortran[T Number](dst []T, a *Array, first int) error {
	w := &a.window
	w.Lock()
	defer w.Unlock()
	rowLen := a.RowLen()
	for len(dst) > 0 {
		if first < w.first || first >= w.first+w.rows {
			if err := w.load(a, first); err != nil {
				return err
			}
		}
		rows := min(len(dst)/rowLen, w.first+w.rows-first)
		decode(dst[:rows*rowLen], w.raw[(first-w.first)*rowLen*a.size:][:rows*rowLen*a.size], a.Type)
		dst, first = dst[rows*rowLen:], first+rows
	}
	return nil
}

// load moves the window over the given row.
func (w *window) load(a *Array, row int) error {
	rowLen, height := a.RowLen(), a.Rows()
	capacity := min(max(windowBytes/(rowLen*a.size), 1), height)
	if w.raw == nil {
		w.raw = alignedBytes(capacity * rowLen * a.size)
	}
	w.first, w.rows = row-row%capacity, 0
	rows := min(capacity, height-w.first)

	// The file holds one column, all rows of one element, after another.
	// Short columns are read several at a time.
	group := max(chunkBytes/(height*a.size), 1)
	buffer := alignedBytes(((group-1)*height + rows) * a.size)
	for column := 0; column < rowLen; column += group {
		n := min(group, rowLen-column)
		if err := a.readRaw(buffer[:((n-1)*height+rows)*a.size], column*height+w.first); err != nil {
			return err
		}
		for c := range n {
			dst := w.raw[rowMajorIndex(column+c, a.Shape[1:])*a.size:]
			run := buffer[c*height*a.size:][:rows*a.size]
			switch a.size {
			case 1:
				scatter[uint8](dst, run, rowLen)
			case 2:
				scatter[uint16](dst, run, rowLen)
			case 4:
				scatter[uint32](dst, run, rowLen)
			default:
				scatter[uint64](dst, run, rowLen)
			}
		}
	}
	w.rows = rows
	return nil
}

func scatter[T stored](dst, run []byte, stride int) {
	elements := reinterpret[T](dst)
	for i, v := range reinterpret[T](run) {
		elements[i*stride] = v
	}
}

// rowMajorIndex translates an index whose first axis runs fastest.
func rowMajorIndex(fortranIndex int, shape []int) int {
	index := 0
	for _, n := range shape {
		index = index*n + fortranIndex%n
		fortranIndex /= n
	}
	return index
}

func alignedBytes(n int) []byte { return reinterpret[byte](make([]uint64, (n+7)/8))[:n] }
