package scene

import (
	"sync"

	"github.com/noether/noether/internal/parallel"
)

// A scratch lends memory until it is released. What it lends is not cleared.
type scratch struct {
	slots [][]float32
	used  int
	pool  *sync.Pool
}

// Rows and images have a pool each, or every slot would grow to an image's size.
var imageScratches, rowScratches sync.Pool

func borrow() *scratch { return borrowFrom(&imageScratches) }

func borrowFrom(pool *sync.Pool) *scratch {
	if s, ok := pool.Get().(*scratch); ok {
		return s
	}
	return &scratch{pool: pool}
}

func (s *scratch) release() {
	s.used = 0
	s.pool.Put(s)
}

func (s *scratch) floats(n int) []float32 {
	if s.used == len(s.slots) {
		s.slots = append(s.slots, nil)
	}
	if cap(s.slots[s.used]) < n {
		s.slots[s.used] = make([]float32, n)
	}
	s.used++
	return s.slots[s.used-1][:n]
}

func (s *scratch) zeros(n int) []float32 {
	x := s.floats(n)
	clear(x)
	return x
}

func (s *scratch) image(width, height int) Image {
	return Image{width, height, s.floats(width * height)}
}

func (s *scratch) like(m Image) Image  { return s.image(m.Width, m.Height) }
func (s *scratch) field(m Image) Field { return Field{s.like(m), s.like(m)} }

// inBands calls work for bands of rows of m, on all cores. The bands depend on
// the size alone, and a small image is a single band.
func inBands(m Image, work func(s *scratch, top, bottom int)) {
	const smallImage, bandRows = 1 << 16, 64
	bands := 1
	if len(m.Pix) > smallImage {
		bands = (m.Height + bandRows - 1) / bandRows
	}
	parallel.For(bands, func(k int) {
		s := borrowFrom(&rowScratches)
		defer s.release()
		work(s, k*m.Height/bands, (k+1)*m.Height/bands)
	})
}
