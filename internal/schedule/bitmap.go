package schedule

import "math/bits"

// A bitmap has a bit for each second in [from, to), which is at most a day. Work
// on one costs the same however many ticks or windows that day has.
type bitmap struct {
	from, to int64
	words    [day/64 + 1]uint64
}

// below returns a word with its n lowest bits set, for any n.
func below(n int64) uint64 { return 1<<min(max(n, 0), 64) - 1 }

// add sets the bit of at+n for each n in seconds, as far as that is before end.
func (b *bitmap) add(at int64, seconds set, end int64) {
	if end-at < 64 {
		seconds &= 1<<(end-at) - 1
	}
	i, shift := (at-b.from)/64, uint(at-b.from)%64
	b.words[i] |= uint64(seconds) << shift
	b.words[i+1] |= uint64(seconds) >> (64 - shift)
}

// addEvery sets the bit of first, and of each interval after it that is before end.
func (b *bitmap) addEvery(interval, first, end int64) {
	var seconds set
	var stride int64
	for ; stride < 64; stride += interval {
		seconds |= 1 << stride
	}
	for at := first; at < end; at += stride {
		b.add(at, seconds, end)
	}
}

// set sets the bit of one second, unless that is never.
func (b *bitmap) set(at int64) {
	if at != never {
		b.add(at, 1, b.to)
	}
}

// fill sets the bits of [from, to), as far as the bitmap has them.
func (b *bitmap) fill(from, to int64) {
	from, to = max(from, b.from)-b.from, min(to, b.to)-b.from
	for i := from / 64; i*64 < to; i++ {
		b.words[i] |= below(to-i*64) &^ below(from-i*64)
	}
}

// intersect keeps the bits that another bitmap of the same seconds has too.
func (b *bitmap) intersect(other *bitmap) {
	for i := range b.words {
		b.words[i] &= other.words[i]
	}
}

func (b *bitmap) count() (n int64) {
	for _, word := range b.words[:] {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

// next returns the first second from at on whose bit is set, or never.
func (b *bitmap) next(at int64) int64 {
	for n := min(at, b.to) - b.from; n < b.to-b.from; n += 64 - n%64 {
		if word := b.words[n/64] >> (n % 64); word != 0 {
			return b.from + n + int64(bits.TrailingZeros64(word))
		}
	}
	return never
}

// previous returns the last second up to at whose bit is set, or never.
func (b *bitmap) previous(at int64) int64 {
	for n := at - b.from; n >= 0; n -= n%64 + 1 {
		if word := b.words[n/64] << (63 - n%64); word != 0 {
			return b.from + n - int64(bits.LeadingZeros64(word))
		}
	}
	return never
}
