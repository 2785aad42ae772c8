package redisconn_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/redisconn"
)

func TestGoodURLs(t *testing.T) {
	for _, tt := range []struct{ url, mode, redacted string }{
		{"h:6379", "standalone", "h:6379"},
		{"[::1]:6379\n", "standalone", "[::1]:6379"},
		{"embedded:6379", "standalone", "embedded:6379"},
		{"embedded:./6379", "embedded", "embedded:./6379"},
		{"embedded:/var/my data/a@b?#%", "embedded", "embedded:/var/my data/a@b?#%"},
		{"redis://h", "standalone", "redis://h"},
		{"redis://u:s3cret@h:1/2", "standalone", "redis://u:xxxxx@h:1/2"},
		{"redis://:s3@cr%2Fet@h", "standalone", "redis://:xxxxx@h"},
		{"redis://s3cret@h", "standalone", "redis://xxxxx@h"},
		{"REDISS://h:1?pool_size=3", "standalone", "rediss://h:1?pool_size=3"},
		{"unix://u:s3cret@/run/redis.sock?db=1", "standalone", "unix://u:xxxxx@/run/redis.sock?db=1"},
		{"redis+sentinel://h?master_name=m&password=s3@cret", "sentinel", "redis+sentinel://h?master_name=m&password=xxxxx"},
		{"rediss+sentinel://:s3cret@h:1/3?master_name=m&addr=i:2", "sentinel", "rediss+sentinel://:xxxxx@h:1/3?master_name=m&addr=i:2"},
		{"redis+cluster://h:1/0?addr=i:2", "cluster", "redis+cluster://h:1/0?addr=i:2"},
		{"rediss+cluster://h", "cluster", "rediss+cluster://h"},
	} {
		rdb, err := redisconn.Open(redisconn.Options{URL: tt.url})
		if err != nil {
			t.Errorf("%q: %v", tt.url, err)
			continue
		}
		if mode := redisconn.Mode(rdb); mode != tt.mode || redisconn.Private(rdb) {
			t.Errorf("%q: mode %s, want %s and not private", tt.url, mode, tt.mode)
		}
		if got := redisconn.Redact(tt.url); got != tt.redacted {
			t.Errorf("Redact(%q) = %q, want %q", tt.url, got, tt.redacted)
		}
		_ = rdb.Close()
	}
}

func TestBadURLsNameTheCauseAndKeepTheSecret(t *testing.T) {
	for url, want := range map[string]string{
		"":                                 "must be embedded, embedded:PATH, host:port",
		"embed":                            "must be embedded, embedded:PATH, host:port",
		"u:s3cret@h:1":                     "must be embedded, embedded:PATH, host:port",
		"h:1,password=s3cret":              "must be embedded, embedded:PATH, host:port",
		"http://:s3cret@h":                 "must be embedded, embedded:PATH, host:port",
		"redis+ring://h":                   "must be embedded, embedded:PATH, host:port",
		"embedded:":                        "must be embedded, embedded:PATH",
		"embedded://u:s3cret@h":            "must be embedded, embedded:PATH",
		"embedded:~/data":                  "not expanded",
		"redis://":                         "no host",
		"redis://:s3cret@:6379":            "no host",
		"redis://h:99999":                  "from 1 to 65535",
		"h1:1,h2:2":                        "several hosts",
		"redis://:s3cret@h1,h2":            "several hosts",
		"redis://h1:1,h2:2":                "several hosts",
		"redis://h/x":                      "database number",
		"redis://h?pol_size=1":             "pol_size",
		"redis://u:s3cret/x@h":             "percent-encode",
		"redis://u:12/s3cret@h":            "percent-encode",
		"redis://u:12?s3cret@h":            "percent-encode",
		"redis://u:12#s3cret@h":            "percent-encode",
		"redis://u:%s3cret@h":              "percent-encode",
		"redis://h?master_name=m":          "redis+sentinel://",
		"unix://run/redis.sock":            "absolute path",
		"redis+sentinel://:s3cret@h":       "master's name",
		"redis+cluster://:s3cret@h/2":      "only database 0",
		"redis+cluster://h?read_only=true": "master only",

		"redis+sentinel://h?master_name=m&password=a&s3cret":   "percent-encode",
		"redis+sentinel://h?master_name=m&route_randomly=true": "master only",
	} {
		err := redisconn.CheckURL(url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+redisconn.Redact(url), "s3cret") {
			t.Errorf("%q: got %v, shown as %s; want %q and no password", url, err, redisconn.Redact(url), want)
		}
	}
}

func TestEmbeddedIsValidButNotForOpen(t *testing.T) {
	if err := redisconn.CheckURL("embedded"); err != nil {
		t.Error(err)
	}
	if _, err := redisconn.Open(redisconn.Options{URL: "embedded"}); err == nil || !strings.Contains(err.Error(), "its own process") {
		t.Errorf("got %v", err)
	}
}

func TestLoginOverridesTheURL(t *testing.T) {
	for _, tt := range []struct {
		redisconn.Options
		want string
	}{
		{redisconn.Options{URL: "redis://u:p@h", Password: "a/b#c"}, "u a/b#c"},
		{redisconn.Options{URL: "redis://u:p@h", Username: "v"}, "v p"},
		{redisconn.Options{URL: "redis+sentinel://u:p@h?master_name=m"}, "u p"},
		{redisconn.Options{URL: "redis+sentinel://u:p@h?master_name=m", Password: "q"}, " q"},
	} {
		rdb, err := redisconn.Open(tt.Options)
		if err != nil {
			t.Fatal(err)
		}
		if o := rdb.(*redis.Client).Options(); o.Username+" "+o.Password != tt.want {
			t.Errorf("%+v: logs in as %s %s, want %s", tt.Options, o.Username, o.Password, tt.want)
		}
		_ = rdb.Close()
	}
}
