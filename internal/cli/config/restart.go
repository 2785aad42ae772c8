package config

import (
	"maps"
	"slices"
)

// NeedRestart names the settings that differ and are read only at the start.
func NeedRestart(a, b Settings) []string {
	settings := sameAtStart(a, b)
	maps.DeleteFunc(settings, func(_ string, same bool) bool { return same })
	return slices.Sorted(maps.Keys(settings))
}

// sameAtStart has each setting that is read only at the start, and says whether a and b agree on it.
func sameAtStart(a, b Settings) map[string]bool {
	return map[string]bool{
		"redis.url":           a.Redis.URL == b.Redis.URL,
		"redis.namespace":     a.Redis.Namespace == b.Redis.Namespace,
		"redis.username":      a.Redis.Username == b.Redis.Username,
		"redis.password":      a.Redis.PasswordFile == b.Redis.PasswordFile && (a.Redis.Password == b.Redis.Password || a.Redis.PasswordFile != "" && a.Redis.Password != ""),
		"redis.mute_warnings": slices.Equal(a.Redis.MuteWarnings, b.Redis.MuteWarnings),
		"redis.wait_replicas": a.Redis.WaitReplicas == b.Redis.WaitReplicas,
		"redis.durable":       a.Redis.Durable == b.Redis.Durable,
		"redis.tls":           a.Redis.TLS == b.Redis.TLS,
		"http.listen":         a.HTTP.Listen == b.HTTP.Listen,
		"http.tls":            a.HTTP.UsesTLS() == b.HTTP.UsesTLS(),
		"http.external_url":   a.HTTP.ExternalURL == b.HTTP.ExternalURL,
		"audit_limit":         a.AuditLimit == b.AuditLimit,
		"replica.name":        a.Replica.Name == b.Replica.Name,
		"replica.labels":      maps.Equal(a.Replica.Labels, b.Replica.Labels),
		"replica.max_running": a.Replica.MaxRunning == b.Replica.MaxRunning,
		"replica.drain":       a.Replica.Drain == b.Replica.Drain,
		"log.format":          a.Log.Format == b.Log.Format,
		"log.output":          a.Log.Output == b.Log.Output,
	}
}
