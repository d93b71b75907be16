package monitor

// A cell is what the present row says about one channel, with the way to all
// else that is known of it.
type cell struct {
	state   *channelState
	norm    *norm
	owner   int // its sensor
	sensor  *sensorState
	finding *finding
	readers []edge // the laws that read it
	index   int

	reading float64 // NaN if missing
	read    bool
	used    bool // read, and not under blame

	// By the field.
	linear   float64 // the reading if used, and otherwise the estimate
	variance float64 // of that estimate
	revision float64 // of the last value, if that was filled
	excess   float64 // of a used reading over its estimate
	damping  float64 // brings excess to the scale that it has in a whole row

	// By the law.
	law    float64
	doubt  float64 // the variance that filled inputs add to it
	swell  float64 // the factor by which errors are larger in this state
	fringe float64 // how much of its value rests on inputs at rare values
	guess  float64 // the same for inputs at the edge of their range

	// By their blend.
	share    float64 // of the law
	value    float64 // the reading if used, and otherwise the estimate
	margin   float64 // standard deviation of that estimate
	residual float64 // of a used reading
	surprise float64 // the residual in standard deviations
	own      float64 // the part of the surprise that no other channel explains
	tension  float64 // mean square of the other channels' surprises, at least one

	stat [statistics]float64
	atom
}

func (t *Tracker) makeCells() {
	m := t.model
	t.cells = make([]cell, len(m.owner))
	for c, j := range m.owner {
		t.cells[c] = cell{
			state: &t.channels[c], norm: &m.norms[c], owner: j, sensor: &t.sensors[j],
			finding: &t.findings[j], readers: m.readers[c], index: c,
		}
	}
}

// cellsOf returns the cells of sensor j.
func (t *Tracker) cellsOf(j int) []cell { return t.cells[t.model.first[j]:t.model.first[j+1]] }

// neighbours returns the members of the panel that owns a cell, itself among them.
func (t *Tracker) neighbours(c *cell) []int {
	return t.model.panels[t.model.home[c.index].panel].members
}

// use says whether the estimates may draw on the reading of sensor j.
func (t *Tracker) use(j int, used bool) {
	cells := t.cellsOf(j)
	for i := range cells {
		cells[i].used = used && cells[i].read
	}
}
