package jobsetting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

type job struct {
	Name    string            `setting:"-"`
	Retries int               `setting:"retries,public"`
	Pool    string            `setting:"pool,public"`
	Linger  time.Duration     `setting:"linger,public"`
	Limits  map[string]*int   `setting:"limits,public"`
	Needs   []string          `setting:"needs,public"`
	Secrets map[string]string `setting:"secrets,secret"`
}

func (j job) WithDefaults() job {
	j.Pool = cmp.Or(j.Pool, j.Name)
	j.Linger = cmp.Or(j.Linger, time.Minute)
	return j
}

func TestAdded(t *testing.T) {
	for name, test := range map[string]struct {
		job  job
		want []string
	}{
		"nothing set":         {job{Name: "a"}, nil},
		"defaults written":    {job{Name: "a"}.WithDefaults(), nil},
		"first release's":     {job{Retries: 3}, nil},
		"empty maps":          {job{Limits: map[string]*int{}, Secrets: map[string]string{}}, nil},
		"text and a duration": {job{Name: "a", Pool: "b", Linger: time.Hour}, []string{"pool=b", "linger=1h"}},
		"a meant zero":        {job{Linger: -1}, []string{"linger=0s"}},
		"a map of pointers":   {job{Limits: map[string]*int{"b": new(2), "a": new(1)}}, []string{`limits={"a":1,"b":2}`}},
		"a list":              {job{Needs: []string{"a", "b"}}, []string{"needs=a, b"}},
		"a secret":            {job{Secrets: map[string]string{"KEY": "hunter2"}}, []string{"secrets="}},
	} {
		var got []string
		for _, v := range ListOf[job]().Added(test.job) {
			got = append(got, v.Key+"="+v.Text)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

type undecided struct {
	Token string `setting:"token"`
}

func (u undecided) WithDefaults() undecided { return u }

func TestASettingMustSayWhetherItIsSecret(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "Job.Token needs the tag") {
			t.Errorf("the panic is %s", message)
		}
	}()
	ListOf[undecided]()
}
