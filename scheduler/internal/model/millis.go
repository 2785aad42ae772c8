package model

import "time"

// Millis is a time on Redis's clock, in Unix milliseconds. Zero means none.
type Millis int64

// At converts a time. The zero time gives zero.
func At(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time returns m in UTC.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

// TimeOrZero undoes At.
func (m Millis) TimeOrZero() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return m.Time()
}

// Add returns the time d after m.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Sub returns the time from o to m.
func (m Millis) Sub(o Millis) time.Duration { return time.Duration(m-o) * time.Millisecond }

// Sooner returns the earlier of m and o that is not zero.
func (m Millis) Sooner(o Millis) Millis {
	if m == 0 || o != 0 && o < m {
		return o
	}
	return m
}
