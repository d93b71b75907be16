package regime

import (
	"cmp"
	"slices"
)

// A Tap reads one channel some rows back.
type Tap struct {
	Channel int `json:"channel"`
	Lag     int `json:"lag"`
}

// A Stack says which values make up a row's stacked vector. That vector is a
// constant 1, then the Context by rising lag, then the row's own channels.
type Stack struct {
	Channels int   `json:"channels"`
	Context  []Tap `json:"context"`
	// Parents lists, for each channel, the few earlier places in the
	// vector that explain it best. Nil stands for all of them.
	Parents [][]int `json:"parents,omitempty"`
}

// NewStack orders the taps and drops repeated ones.
func NewStack(channels int, context []Tap) Stack {
	context = slices.Clone(context)
	slices.SortFunc(context, func(a, b Tap) int { return cmp.Or(a.Lag-b.Lag, a.Channel-b.Channel) })
	return Stack{Channels: channels, Context: slices.Compact(context)}
}

// Size is the length of the stacked vector.
func (s *Stack) Size() int { return s.present() + s.Channels }

// present is the place of the first of the row's own channels.
func (s *Stack) present() int { return 1 + len(s.Context) }

// Span is the longest lag.
func (s *Stack) Span() int {
	if len(s.Context) == 0 {
		return 0
	}
	return s.Context[len(s.Context)-1].Lag
}

// within counts the leading places whose lag is at most reach.
func (s *Stack) within(reach int) int {
	n, _ := slices.BinarySearchFunc(s.Context, reach+1, func(t Tap, lag int) int { return t.Lag - lag })
	return 1 + n
}

// tap returns what a place other than the first reads.
func (s *Stack) tap(place int) Tap {
	if place >= s.present() {
		return Tap{Channel: place - s.present()}
	}
	return s.Context[place-1]
}

// offsets gives where each place but the first finds row 0 in the window's data.
func (s *Stack) offsets(w *Window) []int {
	offsets := make([]int, s.Size()-1)
	for i := range offsets {
		tap := s.tap(i + 1)
		offsets[i] = tap.Channel*w.Traces.Stride - tap.Lag
	}
	return offsets
}

// A use is a place at which a channel is read.
type use struct {
	lag   int
	place int32
}

// uses lists the places of each channel.
func (s *Stack) uses() [][]use {
	uses := make([][]use, s.Channels)
	for place := 1; place < s.Size(); place++ {
		tap := s.tap(place)
		uses[tap.Channel] = append(uses[tap.Channel], use{tap.Lag, int32(place)})
	}
	return uses
}
