package policy

import (
	"maps"
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// paramsPatience is how long a run is left to other replicas, whose config may suit its params.
const paramsPatience = time.Minute

// ParamsWith returns the params of a run that is given some: those, over a stored
// instance's own, over the defaults.
func (j *Job) ParamsWith(given map[string]string) map[string]string {
	var own map[string]string
	if j.Spec != nil {
		own = j.Spec.Params
	}
	params := j.Params.Fill(own)
	if params == nil {
		return given
	}
	maps.Copy(params, given)
	return params
}

// reviewParams leaves the next item to the other replicas for a while, if they have
// other jobs and its params do not suit ours. After that its run fails, and says why.
func (d *decision) reviewParams() {
	next := d.st.Next()
	if d.Drifting && next != nil && next.Cause == model.ByHand && d.Now.Sub(next.Ready) < paramsPatience && d.job.Params.Check(next.Params) != nil {
		d.Able = false
	}
}
