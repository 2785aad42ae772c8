package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// CatalogLife is how long a catalog outlasts its last publication. While replicas
// have different jobs each publishes a catalog, so that any can answer for all.
const CatalogLife = 2 * time.Minute

// A CatalogEntry describes a job to replicas that do not have it. Nothing in it
// says what the job executes.
type CatalogEntry struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Schedule    []string          `json:"schedule,omitempty"`
	Timezone    string            `json:"timezone"`
	Lock        string            `json:"lock"`
	Overlap     string            `json:"overlap"`
	RunOn       map[string]string `json:"run_on,omitempty"`
	History     int               `json:"history"`
	Disabled    bool              `json:"disabled,omitempty"`
	NoOutput    bool              `json:"no_output,omitempty"`
	// Fingerprint is the job's part of the config's hash. The first release leaves it out.
	Fingerprint uint64 `json:"fingerprint,omitempty,string"`

	// The rest is what it takes to check a trigger, or to put a stored schedule.
	Format    int                   `json:"format,omitempty"`
	Each      model.Each            `json:"each,omitempty"`
	Keys      []string              `json:"keys,omitempty"`
	Params    map[string]param.Rule `json:"params,omitempty"`
	Jitter    time.Duration         `json:"jitter,omitempty"`
	CatchUp   string                `json:"catch_up,omitempty"`
	Window    time.Duration         `json:"window,omitempty"`
	Silence   time.Duration         `json:"silence,omitempty"`
	Notifiers []string              `json:"notifiers,omitempty"`
	NotifyOn  []model.AlertKind     `json:"notify_on,omitempty"`
	Needs     []string              `json:"needs,omitempty"`
	Pool      string                `json:"pool,omitempty"`

	// Except has the keys of the job's calendars. A calendar can be long, so only the
	// first entry that uses one has it in Calendars.
	Except    []string                         `json:"except,omitempty"`
	Shift     schedule.Shift                   `json:"shift,omitempty"`
	Calendars map[string]schedule.CalendarSpec `json:"calendars,omitempty"`
}

// catalogKeys names the two parts of a catalog. The first release takes requests for
// any job that it finds in the first, so jobs that need a later format are in the second.
func (s *Store) catalogKeys(configHash string) [2]string {
	return [2]string{s.Key("catalog:" + configHash), s.Key("catalog:" + configHash + ":later")}
}

// PublishCatalog makes the jobs of a config known. It calls list only if no
// other replica has published them.
func (s *Store) PublishCatalog(ctx context.Context, configHash string, list func() []CatalogEntry) error {
	keys := s.catalogKeys(configHash)
	if err := s.Client.PExpire(ctx, keys[1], 2*CatalogLife).Err(); err != nil {
		return err
	}
	if kept, err := s.Client.PExpire(ctx, keys[0], CatalogLife).Result(); kept || err != nil {
		return err
	}
	parts := [2][]CatalogEntry{{}, {}}
	for _, e := range list() {
		if e.Format > model.FirstFormat {
			parts[1] = append(parts[1], e)
		} else {
			parts[0] = append(parts[0], e)
		}
	}
	// The first part says that the catalog is published, so it comes last and expires first.
	if err := s.Client.Set(ctx, keys[1], mustJSON(parts[1]), 2*CatalogLife).Err(); err != nil {
		return err
	}
	return s.Client.Set(ctx, keys[0], mustJSON(parts[0]), CatalogLife).Err()
}

// Catalog returns the jobs of a config, or nil if they are not published.
func (s *Store) Catalog(ctx context.Context, configHash string) ([]CatalogEntry, error) {
	keys := s.catalogKeys(configHash)
	parts, err := s.Client.MGet(ctx, keys[:]...).Result()
	if err != nil || parts[0] == nil {
		return nil, err
	}
	all := []CatalogEntry{}
	for _, part := range parts {
		var entries []CatalogEntry
		if text, published := part.(string); published {
			if err := json.Unmarshal([]byte(text), &entries); err != nil {
				return nil, err
			}
		}
		all = append(all, entries...)
	}
	return all, nil
}
