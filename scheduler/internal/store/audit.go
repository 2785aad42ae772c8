package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// defaultAuditLimit is how many entries of each action the audit trail keeps, unless the Config says.
const defaultAuditLimit = 1000

var (
	auditedCommitScript = epochScript(append([]string{source("audit.lua"), source("audit_commit.lua")}, commitSources...)...)
	revokeScript        = lease.NewScript(source("audit.lua"), lease.RevokeLua, "if revoke() then audit({1}) end return {}")
	definitionsScript   = lease.NewScript(source("audit.lua"), source("definitions.lua"))
)

func (s *Store) auditKey(action model.AuditAction) string { return s.Key("audit:" + string(action)) }

// appendAudit ends the call of a script that has audit.lua. The entries are of one action,
// but for zero ones, which only keep a place.
func (s *Store) appendAudit(call *lease.Call, entries ...model.AuditEntry) {
	var action model.AuditAction
	var lines []byte
	for _, entry := range entries {
		if entry.Action != "" {
			action, lines = entry.Action, append(lines, mustJSON(entry)...)
		}
		lines = append(lines, '\n')
	}
	call.Keys = append(call.Keys, s.auditKey(action))
	call.Args = append(call.Args, cmp.Or(s.config.AuditLimit, defaultAuditLimit), lines)
}

// withAudit ends the call of a commit, and returns its script. One with no entry pays nothing for the trail.
func (s *Store) withAudit(call *lease.Call, entries []model.AuditEntry) *redis.Script {
	if !slices.ContainsFunc(entries, func(entry model.AuditEntry) bool { return entry.Action != "" }) {
		return commitScript
	}
	s.appendAudit(call, entries...)
	return auditedCommitScript
}

// AuditEntries returns the newest n entries of some actions, from a time up to but not including another.
func (s *Store) AuditEntries(ctx context.Context, actions []model.AuditAction, fromMicros, toMicros int64, n int) ([]model.AuditEntry, error) {
	span := &redis.ZRangeBy{Min: "(" + strconv.FormatInt(-toMicros, 10), Max: strconv.FormatInt(-fromMicros, 10), Count: int64(n)}
	pipe, replies := s.Client.Pipeline(), make([]*redis.ZSliceCmd, len(actions))
	for i, action := range actions {
		replies[i] = pipe.ZRangeByScoreWithScores(ctx, s.auditKey(action), span)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	var entries []model.AuditEntry
	for i, reply := range replies {
		for _, z := range reply.Val() {
			entry := model.AuditEntry{Action: actions[i], Micros: int64(-z.Score)}
			if err := json.Unmarshal(fmt.Append(nil, z.Member), &entry); err != nil {
				return nil, fmt.Errorf("an entry of %s in Redis is damaged: %w", s.auditKey(actions[i]), err)
			}
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b model.AuditEntry) int { return cmp.Compare(b.Micros, a.Micros) })
	return entries[:min(n, len(entries))], nil
}

// Revoke is the space's, with an entry in the audit trail.
func (s *Store) Revoke(ctx context.Context, holder lease.Holder, entry model.AuditEntry) error {
	call := s.RevokeCall(holder)
	s.appendAudit(call, entry)
	_, err := s.Eval(ctx, revokeScript, call)
	return err
}

// Definitions returns how the audit trail last knew each job and each rule of access.
func (s *Store) Definitions(ctx context.Context) (map[string]string, error) {
	return s.Client.HGetAll(ctx, s.Key("definitions")).Result()
}

// A Redefinition is a job or a rule that a replica's config has gained, changed or lost.
type Redefinition struct {
	// Definition is empty if it has gone.
	Name, Definition string
	Entry            model.AuditEntry
}

// Redefine notes changes, and writes the entries of those that no other replica has noted.
func (s *Store) Redefine(ctx context.Context, changes []Redefinition) error {
	for batch := range slices.Chunk(changes, lease.BatchSize) {
		call, entries := s.NewCall(2, 2+2*len(batch)), make([]model.AuditEntry, len(batch))
		call.Keys = append(call.Keys, s.Key("definitions"))
		for i, change := range batch {
			call.Args, entries[i] = append(call.Args, change.Name, change.Definition), change.Entry
		}
		s.appendAudit(call, entries...)
		if _, err := s.Eval(ctx, definitionsScript, call); err != nil {
			return err
		}
	}
	return nil
}
