package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/solocron/solocron/scheduler/internal/model"
)

var (
	pausesScript   = epochScript("return answer(call('HGETALL', PAUSES))")
	setPauseScript = epochScript(source("audit.lua"), source("pause.lua"))
)

// Pauses reads every pause.
func (s *Store) Pauses(ctx context.Context, w model.Watermark) (model.View, model.Pauses, error) {
	view, rows, err := s.eval(ctx, pausesScript, s.newCall(w, 0, 0))
	if err != nil {
		return model.View{}, nil, err
	}
	pauses := make(model.Pauses, len(rows)/2)
	for i := 0; i < len(rows); i += 2 {
		if pauses[rows[i]], err = parsePause(rows[i], rows[i+1]); err != nil {
			return model.View{}, nil, err
		}
	}
	return view, pauses, nil
}

func parsePause(scope, stored string) (model.Pause, error) {
	p := model.Pause{Stored: stored}
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		return p, fmt.Errorf("the pause of %q in Redis is damaged: %w", scope, err)
	}
	return p, nil
}

// SetPause stores a pause, unless its scope has one that changed later.
func (s *Store) SetPause(ctx context.Context, scope string, p model.Pause, entry model.AuditEntry) error {
	call := s.newCall(model.Watermark{}, 0, 3)
	call.Args = append(call.Args, scope, mustJSON(p), s.Hints())
	s.appendAudit(call, entry)
	_, _, err := s.eval(ctx, setPauseScript, call)
	return err
}
