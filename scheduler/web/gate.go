package web

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A need is the right that a route asks of its callers.
type need struct {
	action Action
	over   subject
}

// A subject is what a route is about.
type subject int

const (
	// theCluster is the zero value since it is the hardest to have a right over.
	theCluster subject = iota
	// theJob is the one in the path, or that of the run in the path.
	theJob
	// eachJob admits every known caller. The scheduler then shows only what they may read.
	eachJob
	// theStatus is eachJob, but open to other machines while there is no token or Authorizer.
	theStatus
	// theLogin has no data, and serves those who have yet to log in.
	theLogin
	// theFiles are the dashboard's, which have no data, and tell a caller who is refused why.
	theFiles
	// theProbes serve anyone.
	theProbes
)

// operation returns what r must be allowed.
func (n need) operation(r *http.Request) Operation {
	if n.over != theJob {
		return Operation{Action: n.action}
	}
	return Operation{n.action, jobNamed(cmp.Or(r.PathValue("job"), model.JobOf(r.PathValue("id"))))}
}

// jobNamed returns the job in the name of a job or an instance. It is empty for any
// other text, which may mean more than one job, as * does.
func jobNamed(name string) string {
	if job, _ := jobname.Split(name); jobname.Check(job) == nil {
		return job
	}
	return ""
}

// A gate decides which requests are served.
type gate struct {
	tokens          *access.Guard
	authorizer      Authorizer
	externalHost    string
	origins         *http.CrossOriginProtection
	runsAsOtherUser func() bool
}

func newGate(config Config, external *url.URL, runsAsOtherUser func() bool) *gate {
	g := &gate{
		tokens:          access.NewGuard(access.Policy{Rules: access.TokenRules(config.Token, config.ReadToken)}),
		authorizer:      config.Authorize,
		externalHost:    external.Hostname(),
		origins:         http.NewCrossOriginProtection(),
		runsAsOtherUser: runsAsOtherUser,
	}
	// This fails, harmlessly, if no external URL is set.
	_ = g.origins.AddTrustedOrigin(external.Scheme + "://" + external.Host)
	return g
}

// guardOf returns the guard of r's server, which a reload can change, or else that of the Config's tokens.
func (g *gate) guardOf(r *http.Request) *access.Guard {
	return cmp.Or(access.FromContext(r.Context()), g.tokens)
}

// admit is the one place that decides for every route. It returns r's rights, or why it may not use the route.
func (g *gate) admit(r *http.Request, n need) (*permit, error) {
	if n.over == theProbes {
		return nil, nil
	}
	if g.crossOrigin(r) {
		return nil, refuse(http.StatusForbidden, "a cross-origin request is refused; behind a proxy, set http.external_url")
	}
	guard, p := g.guardOf(r), &permit{request: r, authorizer: g.authorizer, answers: map[Operation]error{}}
	switch {
	case n.over == theFiles:
		return nil, nil
	case !guard.IsSet() && g.authorizer == nil:
		return p, g.admitUnknown(r, n)
	case n.over == theLogin:
		return nil, nil
	}

	caller, unknown := guard.Identify(r)
	if unknown == nil {
		p.caller, p.authorizer = caller, rulesOf(caller)
	} else if g.authorizer == nil {
		return nil, unknown
	}
	err := p.check(n.operation(r))
	if (n.over == eachJob || n.over == theStatus) && statusCode(err) == http.StatusForbidden {
		err = nil
	}
	return p, err
}

// admitUnknown decides for a handler that has no way to tell callers apart.
func (g *gate) admitUnknown(r *http.Request, n need) error {
	const advice = "set a token (http.token, or SOLOCRON_TOKEN) to use this route"
	loopback := listensOnLoopback(r)
	switch {
	case loopback && g.foreignHost(r):
		// A page elsewhere can point its own name at 127.0.0.1, and so be same-origin.
		return refuse(http.StatusForbidden, "the Host %q is not this machine; set http.external_url to it, or %s", r.Host, advice)
	case n.over == theStatus:
		return nil
	case !loopback:
		return refuse(http.StatusForbidden, "this replica listens beyond loopback: %s", advice)
	case g.runsAsOtherUser():
		return refuse(http.StatusForbidden, "a job sets user, and any local account can reach this port: %s", advice)
	}
	return nil
}

// crossOrigin reports whether a page of another origin made r. Following a
// link, as from an alert, is not that: the other page never sees the answer.
func (g *gate) crossOrigin(r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate" {
		return false
	}
	asPost := *r // Check lets every GET pass
	asPost.Method = http.MethodPost
	return g.origins.Check(&asPost) != nil
}

func (g *gate) foreignHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	return !isLoopback(host) && (host == "" || !strings.EqualFold(host, g.externalHost))
}

// listensOnLoopback reports whether only this machine can reach r's server. One
// that listens on every address does not count, however r arrived: a sidecar
// proxy hands it the world's requests over loopback.
func listensOnLoopback(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !local.IP.IsLoopback() {
		return false
	}
	server, ok := r.Context().Value(http.ServerContextKey).(*http.Server)
	if !ok || server.Addr == "" {
		return true
	}
	host, _, _ := net.SplitHostPort(server.Addr)
	return host != "" && !net.ParseIP(host).IsUnspecified()
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}
