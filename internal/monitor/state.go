package monitor

import "math"

// state is all that a stream remembers. The fields of its parts are exported
// and of fixed size so that encoding/binary can store them.
type state struct {
	stream   streamState
	channels []channelState
	sensors  []sensorState
	// learned holds, for each panel in turn and only when adapting, what is
	// added to the weights of [1, members] in its laws.
	learned [][]float64
}

type streamState struct {
	Now      Mark
	Unbroken int64   // rows since the past was last forgotten
	Unrest   float64 // running mean square of all surprises
	Frozen   float64 // rows in which no reading changed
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

	// Running means of the law's residual. Base moves slowly, and rests while
	// the channel is blamed. Last is the latest residual less Base.
	Last, Fast, Level, Base float64
	Seen                    float64         // rows that Base has seen
	Return                  float64         // evidence that a lasting fault is over
	Calm                    [stuckStat]Mark // when each statistic last looked healthy

	Cross, Contrast float64    // running sums that give the law's share in the blend
	Width           float64    // the running 90% point of the surprise
	Energy, Din     float64    // its mean square: capped and slow, and whole and quick
	Gap             float64    // the last surprise
	Trend           float64    // running mean of the surprise
	Gaps, Readings  [2]float64 // the last two of reading less estimate, and of readings
	Anchor          float64    // the last reading used
	Mean            float64    // of the latest readings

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
			Width: normal90, Energy: 1, Din: 1, Mean: centre,
			Low: n.Low, High: n.High, Centre: centre, Tolerance: 1, Slack: 1,
		}
	}
	for j := range s.sensors {
		s.sensors[j] = sensorState{Reading: m.sensors[j].Centre, Gain: 1}
		if m.sensors[j].Count == 0 {
			s.sensors[j].Reading = math.NaN()
		}
	}
	if adapting {
		for i := range m.panels {
			s.learned = append(s.learned, make([]float64, m.panels[i].owned*(1+len(m.panels[i].members))))
		}
	}
	return s
}
