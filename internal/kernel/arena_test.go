package kernel

import "testing"

func TestLentMatricesDoNotOverlap(t *testing.T) {
	for range 3 { // the first round overflows the arena, and later ones fit
		arena := NewArena()
		var lent []Matrix[float32]
		for n := range 20 {
			m := Lend[float32](arena, n, 3)
			for i := range m.Data {
				m.Data[i] = float32(n)
			}
			Lend[float64](arena, 1, n).Zero()
			lent = append(lent, m)
		}
		for n, m := range lent {
			if got := Dot(m.Data, m.Data); got != float32(3*n*n*n) {
				t.Fatalf("matrix %d was overwritten: %v", n, m.Data)
			}
		}
		arena.Release()
	}
}
