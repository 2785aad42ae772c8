package redisconn

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
)

// causes maps text in an error to its explanation, and the first match wins.
// Errors are matched by text because one that is raised inside a script loses
// its type.
var causes = []struct {
	substrings  []string
	explanation string
}{
	{[]string{NoDisk}, "the embedded store cannot write its file, and refuses every call until it can: free space on its disk"},
	{[]string{NoFile}, "the embedded store's file is gone from its folder, so it refuses every call"},
	{[]string{"WRONGPASS", "invalid password"}, "wrong password or user name for Redis"},
	{[]string{"NOAUTH"}, "Redis or its Sentinel needs a password: set redis.password, or put it in the URL"},
	{[]string{"without any password configured"}, "a password was given, but Redis has none"},
	{denials, "the Redis user lacks a right that solocron needs (see ACL in docs/redis.md)"},
	{[]string{outOfMemory}, "Redis is out of memory: raise maxmemory or free some"},
	{[]string{readOnly}, "the server is a read-only Redis replica: use the master's address, or Sentinel"},
	{[]string{"LOADING"}, "Redis is still loading its data"},
	{[]string{"MISCONF"}, "Redis refuses writes because it cannot save to its disk"},
	{[]string{"NOREPLICAS"}, "Redis refuses writes while it has fewer Redis replicas than min-replicas-to-write"},
	{[]string{"MASTERDOWN"}, "the server is a Redis replica that has lost its master"},
	{[]string{"CLUSTERDOWN"}, "the Redis Cluster is down"},
	{[]string{"TRYAGAIN", "ASK "}, "the Redis Cluster is moving the namespace's slot, and cannot serve it until all its keys have moved"},
	{[]string{"MOVED "}, "another node of a Redis Cluster has the namespace: if this lasts, start the URL with redis+cluster://"},
	{[]string{"cluster support disabled"}, "Redis is not a cluster: remove +cluster from the URL"},
	{[]string{"BUSY Redis", "BUSY Valkey"}, "Redis is blocked by a slow script"},
	{[]string{"max number of clients"}, "Redis has reached maxclients"},
	{[]string{"DENIED"}, "Redis is in protected mode: give it a password"},
	{[]string{"DB index is out of range"}, "Redis has no database of the number in the URL"},
	{[]string{"unreachable: redis: nil"}, "the Sentinels know no master of that master_name"},
	{[]string{"all sentinels"}, "no Sentinel answers"},
	{[]string{"unknown authority"}, "Redis's TLS certificate is from an unknown authority: set redis.tls.ca_file"},
	{[]string{"certificate is valid for", "cannot validate certificate for", "not valid for any names"}, "Redis's TLS certificate is for another host: if each node has its own, add tls_verify_node_host=true to a Sentinel or Cluster URL"},
	{[]string{"x509:"}, "Redis's TLS certificate is not valid"},
	{[]string{"tls: certificate required", "tls: bad certificate", "tls: unknown certificate", "tls: expired certificate", "remote error: tls: error decrypting"}, "Redis needs a TLS client certificate that it trusts: check redis.tls.cert_file and key_file"},
	{[]string{"does not look like a TLS handshake"}, "Redis does not use TLS on that port: start the URL with redis://"},
	{[]string{"connection refused", "actively refused"}, "Redis is not running at that address"},
	{[]string{"no such host"}, "Redis's host name does not resolve"},
	{[]string{"connection reset", "broken pipe"}, connectionClosed},
}

const connectionClosed = "Redis closed the connection (it stopped, or expects TLS or a client certificate)"

var denials = []string{"NOPERM", "The user executing the script", "ACL failure"}

// Denied reports whether err is a refusal by the Redis user's ACL.
func Denied(err error) bool {
	return err != nil && slices.ContainsFunc(denials, func(denial string) bool { return strings.Contains(err.Error(), denial) })
}

const outOfMemory, readOnly = "OOM command", "READONLY"

// ReadOnly reports whether err is a refusal by a Redis replica.
func ReadOnly(err error) bool { return err != nil && strings.Contains(err.Error(), readOnly) }

// OutOfMemory reports whether err is a refusal by a Redis that has reached maxmemory.
func OutOfMemory(err error) bool { return err != nil && strings.Contains(err.Error(), outOfMemory) }

type explained struct {
	explanation string
	err         error
}

func (e *explained) Error() string { return e.explanation + ": " + e.err.Error() }
func (e *explained) Unwrap() error { return e.err }

// Explain wraps an error from Redis in words that name its cause. It returns err
// unchanged if that is nil, already explained, or of no known cause.
func Explain(err error) error {
	if _, done := errors.AsType[*explained](err); err == nil || done {
		return err
	}
	text := err.Error()
	for _, cause := range causes {
		for _, substring := range cause.substrings {
			if strings.Contains(text, substring) {
				return &explained{cause.explanation, err}
			}
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &explained{connectionClosed, err}
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return &explained{"Redis did not answer in time", err}
	}
	return err
}
