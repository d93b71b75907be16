package trackfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/table"
)

// pointColumns are the names under which trackers list identities.
var pointColumns = []string{"point", "particle", "track", "track_id", "id"}

// sightings are the columns of a table with a row for each.
type sightings struct {
	frame, x, y []float64
	point       []string // nil for anonymous dots
	room        int      // values that further clips may take
}

func readTable(path string, plain *table.Plain, anonymous bool) ([]Clip, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(plain.Names(), func(column string) bool { return strings.EqualFold(column, name) })
	}
	s := sightings{room: maxValues}
	var err error
	for i, column := range []*[]float64{&s.frame, &s.x, &s.y} {
		if *column, err = plain.Numbers([]string{"frame", "x", "y"}[i]); err != nil {
			return nil, err
		}
	}
	if !anonymous {
		name := pointColumns[max(slices.IndexFunc(pointColumns, has), 0)]
		if s.point, err = plain.Texts(name); err != nil {
			return nil, fmt.Errorf("%w; for dots without identities, use 'depth infer --match'", err)
		}
	}
	names := make([]string, plain.Rows())
	if has("clip") {
		if names, err = plain.Texts("clip"); err != nil {
			return nil, err
		}
	}
	var groups [][]int
	numbers := map[string]int{}
	for row, name := range names {
		if _, known := numbers[name]; !known {
			numbers[name], groups = len(groups), append(groups, nil)
		}
		groups[numbers[name]] = append(groups[numbers[name]], row)
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("%s: the table has no rows", path)
	}
	clips := make([]Clip, len(groups))
	for k, rows := range groups {
		if clips[k], err = s.clip(rows); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return clips, nil
}

func (s *sightings) clip(rows []int) (clip Clip, err error) {
	var numbers []float64
	for _, row := range rows {
		if !(math.Abs(s.frame[row]) < 1<<53) {
			return clip, fmt.Errorf("data row %d has no frame number", row+1)
		} else if s.point != nil && s.point[row] == "" {
			return clip, fmt.Errorf("data row %d names no point", row+1)
		}
		numbers = append(numbers, s.frame[row])
	}
	slices.Sort(numbers)
	if clip.FrameNumbers, err = evenFrames(slices.Compact(numbers)); err != nil {
		return clip, err
	}
	frames, points, taken, width := make([]int, len(rows)), make([]int, len(rows)), make([]int, len(clip.FrameNumbers)), 0
	var order map[string]int
	clip.PointNames, order = s.names(rows)
	for i, row := range rows {
		frames[i], _ = slices.BinarySearch(clip.FrameNumbers, s.frame[row])
		if s.point != nil {
			points[i] = order[s.point[row]]
		} else {
			points[i] = taken[frames[i]]
			taken[frames[i]]++
		}
		width = max(width, points[i]+1)
	}
	if err := depth.CheckSize(len(taken), width); err != nil {
		return clip, err
	}
	if s.room -= 2 * len(taken) * width; s.room < 0 {
		return clip, fmt.Errorf("the clips span more than %d values; use fewer", maxValues)
	}
	clip.Tracks = depth.NewTracks(len(taken), width)
	for i, row := range rows {
		if x, y, seen := clip.At(frames[i], points[i]); !seen {
			clip.Set(frames[i], points[i], s.x[row], s.y[row])
		} else if x != s.x[row] || y != s.y[row] {
			return clip, fmt.Errorf("data row %d: point %q has two places in frame %v; several clips need a column named clip", row+1, s.point[row], s.frame[row])
		}
	}
	return clip, nil
}

// names lists the points, so that the order of the rows does not matter: whole
// numbers by value, and other names by the alphabet.
func (s *sightings) names(rows []int) (names []string, order map[string]int) {
	if s.point == nil {
		return nil, nil
	}
	order, numeric := map[string]int{}, true
	for _, row := range rows {
		if _, known := order[s.point[row]]; !known {
			order[s.point[row]], names = 0, append(names, s.point[row])
			numeric = numeric && strings.Trim(s.point[row], "0123456789.") == ""
		}
	}
	slices.Sort(names)
	if numeric {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}
	for p, name := range names {
		order[name] = p
	}
	return names, order
}

// evenFrames takes increasing frame numbers or times, and inserts those of the
// frames that have no rows.
func evenFrames(numbers []float64) ([]float64, error) {
	step, whole := math.Inf(1), true
	for i := 1; i < len(numbers); i++ {
		gap := numbers[i] - numbers[i-1]
		step, whole = min(step, gap), whole && gap == math.Round(gap)
	}
	counts := func(i int) (frames float64, even bool) {
		frames = (numbers[i] - numbers[i-1]) / step
		return math.Round(frames), math.Abs(frames-math.Round(frames)) < 0.15*math.Sqrt(frames) // times are rounded
	}
	for i := 1; i < len(numbers); i++ {
		if _, even := counts(i); !even && whole {
			step = 1
		} else if !even {
			return nil, fmt.Errorf("frames %v and %v are not a whole number of steps of %.4g apart; number the frames", numbers[i-1], numbers[i], step)
		}
	}
	const sparsest = 100 // frames for each that has rows
	if last := numbers[len(numbers)-1]; (last-numbers[0])/step > sparsest*float64(len(numbers)) {
		return nil, fmt.Errorf("frames run from %v to %v in steps of %.4g, but only %d have rows; number them in order", numbers[0], last, step, len(numbers))
	}
	all := numbers[:1:1]
	for i := 1; i < len(numbers); i++ {
		frames, _ := counts(i)
		for k := 1.0; k < frames; k++ {
			all = append(all, numbers[i-1]+k*(numbers[i]-numbers[i-1])/frames)
		}
		all = append(all, numbers[i])
	}
	return all, nil
}
