package transport_test

import (
	"testing"

	"github.com/noether/noether/transport"
)

func TestClassifyLargeColourImages(t *testing.T) {
	shape := transport.Images(130, 130, 3)
	before, after := turnedPictures(shape, 3)
	model := learn(t, before, after, transport.Config{})
	examples, queries := picturePairs(seeded(5), shape, 4, always(pose(2)))
	for q, match := range must(model.Classify(t.Context(), examples, queries)) {
		if match.Example != q || match.Distance > 0.15 {
			t.Errorf("query %d matches %+v", q, match)
		}
	}
}
