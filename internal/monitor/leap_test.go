package monitor

import (
	"math"
	"math/rand/v2"
	"testing"
)

// loner adds to the plant a ninth sensor, which no other determines.
func loner(seed uint64, memory float64) func(a, b, c float64, noise func() float64) []float64 {
	random, keep, x := rand.New(rand.NewPCG(seed, 9)), math.Exp(-1/memory), 0.0
	return func(a, b, c float64, noise func() float64) []float64 {
		x = keep*x + math.Sqrt(1-keep*keep)*random.NormFloat64()
		return append(plant(a, b, c, noise), x)
	}
}

func TestAnOffsetThatCameInAStepStaysBlamed(t *testing.T) {
	m, log := simulate(1, 4000, loner(1, 60)).learn(t), simulate(2, 1500, loner(2, 60))
	events, verdicts := log.spoil(8, 300, 900, offset(2)).watch(m.NewTracker(Settings{}))
	if len(events) != 1 || events[0].Sensor != 8 || events[0].End.Row != 899 || share(verdicts[300:900], Faulty) < 1 || share(verdicts[905:], Healthy) < 1 {
		t.Errorf("%+v", events)
	}
}

func TestAJumpThatWearsOffIsLetGo(t *testing.T) {
	m, log := simulate(1, 4000, loner(1, 60)).learn(t), simulate(2, 1500, loner(2, 60))
	wearing := func(i int, x float64) float64 { return x + 2*math.Exp(-float64(i)/50) }
	if events, verdicts := log.spoil(8, 300, 1500, wearing).watch(m.NewTracker(Settings{})); share(verdicts[700:], Healthy) < 1 {
		t.Errorf("%+v", events)
	}
}

func TestTheStepBackIsNoNewFault(t *testing.T) {
	m, log := simulate(1, 4000, loner(1, 60)).learn(t), simulate(2, 1500, loner(2, 60))
	log, tracker := log.spoil(8, 300, 900, offset(2)), m.NewTracker(Settings{})
	log[:301].watch(tracker)
	tracker.channels[8].Leap.Plain = false // as for a jump barely over the limit
	events, verdicts := log[301:].watch(tracker)
	last := events[len(events)-1]
	if last.Start.Row != 300 || last.End.Row != 899 || math.Abs(last.Size-2) > 0.5 || share(verdicts[599:], Healthy) < 1 {
		t.Errorf("%+v", events)
	}
}

func TestErrorsThatGrowWithTheLoadAreNoFault(t *testing.T) {
	gusty := func(a, b, c float64, noise func() float64) []float64 {
		return append(plant(a, b, c, noise)[:7], b+c+2*noise()*math.Exp(0.7*a))
	}
	m, log := simulate(1, 4000, gusty).learn(t), simulate(2, 20000, gusty)
	if events := log.events(m); len(events) > 2 {
		t.Errorf("%+v", events)
	}
	if events := log[:1000].spoil(7, 300, 500, offset(2)).events(m); len(events) != 1 || events[0].Sensor != 7 {
		t.Errorf("a bias: %+v", events)
	}
}
