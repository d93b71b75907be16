package monitor

import (
	"math"

	"github.com/noether/noether/internal/sensor"
)

// state is all that a stream remembers. The fields of its parts are exported
// and of fixed size so that encoding/binary can store them.
type state struct {
	stream   streamState
	channels []channelState
	sensors  []sensorState
	// learned holds, for each panel in turn and only when adapting, the numbers
	// that [panel.learning] names.
	learned [][]float64
}

type streamState struct {
	Now, Before Mark    // this row and the last
	Unbroken    int64   // rows since the past was last forgotten
	Unrest      float64 // running mean square of all surprises
	Frozen      float64 // rows in which no reading changed
	// Upheaval counts down the rows for which the relations stay in doubt after
	// more went wrong than a few sensors explain.
	Upheaval int64
	Change   changeEpisode
}

type channelState struct {
	Past     [taps]float64
	Age      int64   // rows since a reading was used
	Settling int64   // rows until the taps have recovered from a gap
	Variance float64 // of Past[0]

	Anchor float64 // the last reading used

	// Of the law's residual. Base moves slowly, and rests while the channel is
	// blamed. Last is the latest residual less Base; Fast and Level are means.
	Last, Fast, Level, Base float64
	Seen                    float64 // rows that Base has seen, until it has formed
	Cross, Contrast         float64 // running sums that give the law's share in the blend

	// Of the surprise.
	Own    float64 // the last
	Trend  float64 // its running mean
	Width  float64 // its running 90% point
	Din    float64 // its quick mean square
	Energy float64 // the capped mean square of its steps

	// Of the readings.
	Mean           float64    // a quick mean of those used
	Near, Far      float64    // a quick and a slow mean, suspect ones included
	Readings, Gaps [2]float64 // the last two, and the same less their estimates

	Swell  float64 // the recent factor on the law's errors
	Fringe float64 // the error to allow the law, as its inputs have been where the history has few rows
	Leap   leap
	Since  [stuckStat]Mark // since when each statistic has not looked healthy; row -1 while it does
	Return float64         // evidence that a lasting fault is over
	Grace  float64         // widens the lasting limits while the plant settles after one

	// What adaptation moves.
	Low, High, Centre float64
	Tolerance, Slack  float64 // variances of surprise and law over those learned
}

type sensorState struct {
	Reading      float64 // the latest
	Run          float64 // rows for which it has not changed
	RunStart     Mark
	Gain, Offset float64 // of an accepted recalibration
	Detached     bool    // its error is kept out of the other channels' running means
	Held         causes  // why it was blamed in the last row
	Cleared      Mark    // the last row of its last event
	Episode      episode
}

// neverRead is the age of a channel that the stream has not shown yet.
const neverRead = 1 << ageClasses

func newState(m *Model, adapting bool) state {
	s := state{channels: make([]channelState, len(m.owner)), sensors: make([]sensorState, len(m.sensors))}
	s.stream.Now.Row, s.stream.Unrest = -1, 1
	for c := range s.channels {
		n, home := &m.norms[c], m.home[c]
		centre := m.panels[home.panel].centre[home.member]
		s.channels[c] = channelState{
			Age: neverRead, Cross: n.Blend * n.Contrast, Contrast: n.Contrast,
			Width: sensor.Normal90, Energy: 1, Din: 1, Mean: centre, Near: centre, Far: centre,
			Low: n.Low, High: n.High, Centre: centre, Swell: 1, Tolerance: 1, Slack: 1,
		}
	}
	for j := range s.sensors {
		s.sensors[j] = sensorState{Reading: m.sensors[j].Centre, Gain: 1, Cleared: Mark{Row: -1}}
		if m.sensors[j].Count == 0 {
			s.sensors[j].Reading = math.NaN()
		}
	}
	if adapting {
		for i := range m.panels {
			s.learned = append(s.learned, m.panels[i].newLearning())
		}
	}
	return s
}
