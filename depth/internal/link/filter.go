package link

import "github.com/noether/noether/depth/internal/space"

// gliding is a dot of nearly constant velocity: all that can be assumed before
// the motion is known. Both axes share the covariance of place and speed.
type gliding struct {
	frame                    int
	place, speed             [2]float64
	pp, ps, ss, noise, drift float64
}

// Gliding starts a track whose speed is about stride. Noise is a variance.
func Gliding(frame int, dot Dot, stride, noise float64) Filter {
	return &gliding{frame: frame, place: [2]float64{dot.X, dot.Y}, pp: noise, ss: stride * stride, noise: noise, drift: 0.01 * stride * stride}
}

func (g gliding) at(frame int) gliding {
	dt := float64(frame - g.frame)
	g.frame, g.place = frame, [2]float64{g.place[0] + dt*g.speed[0], g.place[1] + dt*g.speed[1]}
	g.ss += g.drift
	g.pp, g.ps = g.pp+2*dt*g.ps+dt*dt*g.ss, g.ps+dt*g.ss
	return g
}

func (g *gliding) expect(frame int) forecast {
	next := g.at(frame)
	return forecast{x: next.place[0], y: next.place[1], xx: next.pp + g.noise, yy: next.pp + g.noise}
}

func (g *gliding) observe(frame int, dot Dot) {
	*g = g.at(frame)
	toPlace, toSpeed := g.pp/(g.pp+g.noise), g.ps/(g.pp+g.noise)
	for i, seen := range [2]float64{dot.X, dot.Y} {
		surprise := seen - g.place[i]
		g.place[i] += toPlace * surprise
		g.speed[i] += toSpeed * surprise
	}
	g.pp, g.ps, g.ss = g.pp*(1-toPlace), g.ps*(1-toPlace), g.ss-toSpeed*g.ps
}

// A Motion is a known movement of the whole object.
type Motion struct {
	Poses   []space.Matrix // by frame
	Offsets [][2]float64
	// Noise is the variance of a sighting, and Size that of a point's place.
	Noise, Size float64
}

// riding is a fixed point of the object, with a Gaussian belief about its place.
type riding struct {
	*Motion
	place      space.Vector
	covariance space.Matrix
}

// Riding starts a track at a dot whose depth is unknown.
func (m *Motion) Riding(frame int, dot Dot) Filter {
	r := &riding{Motion: m, covariance: space.Identity.Times(m.Size)}
	r.observe(frame, dot)
	return r
}

// Known returns a track whose place is certain.
func (m *Motion) Known(place space.Vector) Filter { return &riding{Motion: m, place: place} }

func (r *riding) expect(frame int) forecast {
	x, y, offset := r.Poses[frame].Row(0), r.Poses[frame].Row(1), r.Offsets[frame]
	cx, cy := r.covariance.Apply(x), r.covariance.Apply(y)
	return forecast{x.Dot(r.place) + offset[0], y.Dot(r.place) + offset[1], cx.Dot(x) + r.Noise, cx.Dot(y), cy.Dot(y) + r.Noise}
}

func (r *riding) observe(frame int, dot Dot) {
	for i, seen := range [2]float64{dot.X, dot.Y} {
		row := r.Poses[frame].Row(i)
		gain := r.covariance.Apply(row)
		variance := gain.Dot(row) + r.Noise
		r.place = r.place.Plus((seen-r.Offsets[frame][i]-row.Dot(r.place))/variance, gain)
		r.covariance = r.covariance.Plus(-1/variance, space.Outer(gain, gain))
	}
}
