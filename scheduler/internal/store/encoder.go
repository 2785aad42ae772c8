package store

import (
	"strconv"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// An encoder writes the states and the records of a batch into one buffer.
//
// Reflection would be a tenth of what a run costs a replica. So the encoder itself
// writes those of an ordinary tick, byte for byte as encoding/json does, and leaves
// any that has more to that package. encoder_test.go tries every field.
type encoder struct{ buffer []byte }

func (e *encoder) state(st *model.State) []byte {
	start := len(e.buffer)
	e.buffer = append(e.buffer, st.Rev...)
	if st.Format > model.FirstFormat {
		e.buffer = strconv.AppendInt(e.buffer, int64(st.Format), 10)
	}
	switch {
	case st.Unknown != nil:
		e.buffer = append(append(e.buffer, encodeWithUnknown(st, st)...), st.Unknown.Lines...)
	case ordinaryState(st):
		e.writeState(st)
	default:
		e.buffer = append(e.buffer, mustJSON(st)...)
	}
	return e.buffer[start:]
}

func (e *encoder) record(r *model.Record) []byte {
	if !ordinaryRecord(r) {
		return mustJSON(r)
	}
	start := len(e.buffer)
	e.writeRecord(r)
	return e.buffer[start:]
}

func ordinaryState(st *model.State) bool {
	return len(st.Queue)+len(st.Inbox)+len(st.Awaiting)+len(st.Reported)+len(st.Unused)+len(st.Reaped)+len(st.Requests) == 0 &&
		st.Cleanup == nil && st.Ticket == nil && st.Shortage == nil && st.Host == nil && st.Pause == nil && st.Absence == nil &&
		st.Streak == nil && st.Missed == nil && !st.Parked && !st.Deleted && !st.Failing && !st.Silent && st.Contrary == 0 &&
		st.WaitsFor == "" && (st.Run == nil || ordinaryRun(st.Run))
}

func ordinaryRun(r *model.LiveRun) bool {
	return r.Origin == "" && r.Through == 0 && r.More == 0 && !r.Series && r.Root == model.Root{} && len(r.Joins) == 0 && r.Failure == "" &&
		r.Total == 0 && r.By == "" && r.Pool == "" && r.Waited == 0 && r.Stop == ""
}

func ordinaryRecord(r *model.Record) bool {
	return r.Through == 0 && r.More == 0 && len(r.Parents)+len(r.Children) == 0 && r.By == "" && r.Error == "" && r.Retry == "" &&
		r.Waited == 0 && r.Used == model.Usage{}
}

func (e *encoder) writeState(st *model.State) {
	e.punctuate('{')
	e.nonZero("mark", int64(st.Mark))
	if len(st.Schedules) > 0 {
		e.name("schedules")
		e.writeStamps(st.Schedules)
	}
	e.nonZero("due", int64(st.Due))
	if st.Run != nil {
		e.name("run")
		e.writeRun(st.Run)
	}
	if st.Spec != nil {
		e.encoded("spec", mustJSON(st.Spec))
	}
	e.nonZero("window", st.Window)
	e.nonZero("seq", st.Seq)
	e.nonZero("ended", st.EndedSeq)
	e.nonZero("success", int64(st.Success))
	e.punctuate('}')
}

func (e *encoder) writeStamps(stamps []model.Stamp) {
	e.punctuate('[')
	for i, stamp := range stamps {
		if i > 0 {
			e.punctuate(',')
		}
		e.punctuate('{')
		e.text("id", stamp.ID)
		e.number("at", int64(stamp.At))
		e.nonEmpty("retry", stamp.Retry)
		e.punctuate('}')
	}
	e.punctuate(']')
}

func (e *encoder) writeRun(r *model.LiveRun) {
	e.punctuate('{')
	e.text("id", r.ID)
	e.number("tick", int64(r.Tick))
	e.number("attempt", int64(r.Attempt))
	e.text("cause", string(r.Cause))
	if r.OneOff {
		e.encoded("one_off", []byte("true"))
	}
	e.params(r.Params)
	e.number("ready", int64(r.Ready))
	e.number("epoch", r.Epoch)
	e.number("seq", r.Seq)
	e.text("replica", r.Replica)
	e.text("claim", r.Claim)
	e.text("lock", r.Lock)
	e.nonZero("fence", r.Fence)
	e.number("started", int64(r.Started))
	e.number("expires", int64(r.Expires))
	e.punctuate('}')
}

func (e *encoder) writeRecord(r *model.Record) {
	e.punctuate('{')
	e.text("id", r.ID)
	e.number("seq", r.Seq)
	e.number("tick", int64(r.Tick))
	e.number("attempt", int64(r.Attempt))
	e.text("cause", string(r.Cause))
	e.params(r.Params)
	e.text("status", string(r.Status))
	e.nonEmpty("replica", r.Replica)
	e.nonZero("fence", r.Fence)
	e.nonZero("started", int64(r.Started))
	e.nonZero("finished", int64(r.Finished))
	if r.Exit != nil {
		e.number("exit", int64(*r.Exit))
	}
	e.punctuate('}')
}

func (e *encoder) punctuate(mark byte) { e.buffer = append(e.buffer, mark) }

// name starts a member of the object that is being written.
func (e *encoder) name(name string) {
	if e.buffer[len(e.buffer)-1] != '{' {
		e.punctuate(',')
	}
	e.buffer = append(append(append(e.buffer, '"'), name...), '"', ':')
}

func (e *encoder) encoded(name string, value []byte) {
	e.name(name)
	e.buffer = append(e.buffer, value...)
}

func (e *encoder) params(params map[string]string) {
	if len(params) > 0 {
		e.encoded("params", mustJSON(params))
	}
}

func (e *encoder) number(name string, n int64) {
	e.name(name)
	e.buffer = strconv.AppendInt(e.buffer, n, 10)
}

func (e *encoder) nonZero(name string, n int64) {
	if n != 0 {
		e.number(name, n)
	}
}

func (e *encoder) text(name, text string) {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			e.encoded(name, mustJSON(text))
			return
		}
	}
	e.name(name)
	e.buffer = append(append(append(e.buffer, '"'), text...), '"')
}

func (e *encoder) nonEmpty(name, text string) {
	if text != "" {
		e.text(name, text)
	}
}
