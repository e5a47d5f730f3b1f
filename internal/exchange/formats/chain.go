package formats

import (
	"cmp"
	"strconv"
	"time"

	"retake/recordings"
)

// A chain links a session's events, dates them and passes them to a sink. It
// holds back those since the last step began, which later records may add to.
type chain struct {
	sink     sink
	held     []*recordings.Event
	tip      *recordings.Event
	lastID   recordings.ID
	branches int
	now      time.Time
	timed    bool // now came from the file's content
}

func (c *chain) add(e recordings.Event) *recordings.Event {
	c.lastID++
	e.ID, e.Type, e.Time = c.lastID, e.PayloadType(), c.now
	switch {
	case e.Head != nil || e.Note != nil:
		e.Parent = cmp.Or(e.Parent, 1)
	case e.Session != nil || e.Branch != nil:
		c.branches++
		e.On, c.tip = "b"+strconv.Itoa(c.branches), &e
	default:
		e.On, e.Parent, c.tip = c.tip.On, c.tip.ID, &e
	}
	c.held = append(c.held, &e)
	return &e
}

func (c *chain) release() {
	for _, e := range c.held {
		c.sink.put(e, nil)
	}
	clear(c.held)
	c.held = c.held[:0]
}

// at sets the clock. The first time given also dates the events just before it.
func (c *chain) at(t timestamp) {
	if t.IsZero() {
		return
	}
	c.now = t.UTC().Truncate(time.Microsecond)
	if !c.timed {
		for _, e := range c.held {
			e.Time = c.now
		}
	}
	c.timed = true
}
