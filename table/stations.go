package table

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/table/internal/spool"
)

// A member is a file that goes into a composed log.
type member struct {
	*part
	runs        []run
	first, last int64
	step        int64
	station     string
}

func (m *member) overlap(other *member) int64 {
	return min(m.last, other.last) - max(m.first, other.first)
}

// rivals tells whether two files hold different readings for the same times, and
// so come from different stations. Exports that share their edges do not.
func (m *member) rivals(other *member) bool {
	overlap := m.overlap(other)
	shorter := min(m.last-m.first, other.last-other.first)
	if len(m.clock.columns) == 0 || overlap < 0 || overlap < shorter && (overlap <= shorter/50 || overlap < max(m.step, other.step)) {
		return false
	}
	equal, unequal, shared := 0, 0, false
	theirs := make(map[[2]string]int, len(other.runs))
	for k, b := range other.runs {
		theirs[[2]string{b.device, b.tag}] = k
	}
	for _, a := range m.runs {
		if k, ok := theirs[[2]string{a.device, a.tag}]; ok && equal+unequal < 200 {
			same, different := m.compare(a, other, other.runs[k])
			equal, unequal, shared = equal+same, unequal+different, true
		}
	}
	return (shared || m.long == nil != (other.long == nil)) && equal <= 9*unequal
}

// compare counts the readings on which two runs agree and differ, at some of their common times.
func (m *member) compare(a run, other *member, b run) (equal, unequal int) {
	ours, theirs := make([]float64, len(m.stored)), make([]float64, len(other.stored))
	start, _ := slices.BinarySearch(a.times, b.times[0])
	end, _ := slices.BinarySearch(a.times, b.times[len(b.times)-1]+1)
	slots := map[string]int{}
	for _, c := range other.withRole(sensor) {
		slots[c.name] = c.slot
	}
	for i := start; i < end; i += 1 + (end-start)/40 {
		k, found := slices.BinarySearch(b.times, a.times[i])
		if !found || spool.Load(ours, &m.values, a.rows[i]*len(ours)) != nil || spool.Load(theirs, &other.values, b.rows[k]*len(theirs)) != nil {
			continue
		}
		for _, c := range m.stored {
			if slot, ok := slots[c.name]; ok && c.role == sensor && !math.IsNaN(ours[c.slot]+theirs[slot]) {
				if ours[c.slot] == theirs[slot] {
					equal++
				} else {
					unequal++
				}
			}
		}
	}
	return equal, unequal
}

// nameStations gives each file a short name that no other has.
func nameStations(members []*member) {
	stem := func(m *member) string {
		name := strings.TrimSuffix(filepath.Base(m.source.Name), ".gz")
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	folder := func(m *member) string { return filepath.Base(filepath.Dir(m.source.Name)) }
	for _, name := range []func(*member) string{
		stem, folder,
		func(m *member) string { return folder(m) + "_" + stem(m) },
		func(m *member) string { return stem(m) + strconv.Itoa(m.file+1) },
	} {
		taken := map[string]bool{}
		for _, m := range members {
			m.station = name(m)
			taken[m.station] = true
		}
		if len(taken) == len(members) && !taken["."] {
			return
		}
	}
}

// A namer says under which name each file's columns go into a composed log.
type namer struct {
	rivalry map[[2]*member]bool
	// prefixes holds the result for each set of files, which many columns share.
	prefixes map[string]map[*member]string
}

// stationsOf sorts the files that have a column into stations, and gives each
// file its station's name and a dot, or nothing if there is only one.
func (n *namer) stationsOf(owners []*member) map[*member]string {
	var key strings.Builder
	for _, m := range owners {
		key.WriteString(strconv.Itoa(m.file) + ",")
	}
	if known, ok := n.prefixes[key.String()]; ok {
		return known
	}
	var stations [][]*member
	for _, m := range slices.SortedStableFunc(slices.Values(owners), func(a, b *member) int { return cmp.Compare(a.first, b.first) }) {
		best, likeness := len(stations), -1
		for k, files := range stations {
			if like := len(common(m.station, files[0].station)); like > likeness && !slices.ContainsFunc(files, func(other *member) bool { return n.rivals(m, other) }) {
				best, likeness = k, like
			}
		}
		if best == len(stations) {
			stations = append(stations, nil)
		}
		stations[best] = append(stations[best], m)
	}
	prefixes, taken := map[*member]string{}, map[string]bool{"": true}
	for _, files := range stations {
		name := files[0].station
		for _, m := range files[1:] {
			name = common(name, m.station)
		}
		if taken[name] {
			name = files[0].station
		}
		taken[name] = true
		for _, m := range files {
			if len(stations) > 1 {
				prefixes[m] = name + "."
			}
		}
	}
	n.prefixes[key.String()] = prefixes
	return prefixes
}

func (n *namer) rivals(a, b *member) bool {
	if a.overlap(b) < 0 {
		return false
	}
	rivals, known := n.rivalry[[2]*member{a, b}]
	if !known {
		rivals = a.rivals(b)
		n.rivalry[[2]*member{a, b}] = rivals
	}
	return rivals
}

// common keeps the words that two names share, such as north in north_jan and
// north_feb. A number counts only as the first word or straight after it.
func common(a, b string) string {
	split := func(name string) []string {
		return strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune("_-. ", c) })
	}
	var shared []string
	theirs := split(b)
	for i, word := range split(a) {
		if isDate := word[0]-'0' <= 9 && (i > 1 || len(word) >= 4 && (word[:2] == "19" || word[:2] == "20")); !isDate && slices.Contains(theirs, word) {
			shared = append(shared, word)
		}
	}
	return strings.Join(shared, "_")
}
