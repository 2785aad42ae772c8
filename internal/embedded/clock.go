package embedded

import "time"

// A clock is the machine's, unless that has been set back since the store's last write.
// It then runs on from that write, until the machine's is later.
type clock struct {
	opened, lastWrite time.Time
	// latest is what it last read.
	latest time.Time
}

func (c *clock) read(now time.Time) time.Time {
	c.latest = now.Round(0)
	if floor := c.lastWrite.Add(now.Sub(c.opened)); floor.After(c.latest) {
		c.latest = floor
	}
	return c.latest
}
