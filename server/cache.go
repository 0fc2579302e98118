package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/server/store"
)

// cacheSize is how many calibrations stay in memory besides the published ones.
const cacheSize = 64

// cache holds the published calibrations and those last used, so that
// pricing needs no database, and goes on when there is none.
type cache struct {
	store   *store.Store
	restore func(*store.Calibration) (*calibration, error)

	mu     sync.Mutex
	live   map[string]*calibration // by underlying
	recent []*calibration          // the last used first
}

func newCache(record *store.Store, restore func(*store.Calibration) (*calibration, error)) *cache {
	return &cache{store: record, restore: restore, live: map[string]*calibration{}}
}

// add takes in a saved calibration.
func (c *cache) add(added *calibration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.use(added)
}

// publish makes a calibration its underlying's live one. Publications may arrive in any order, and the newest snapshot wins.
func (c *cache) publish(published *calibration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	frame := published.record.Frame
	if current := c.live[frame.Underlying]; current == nil || frame.Time.After(current.record.Frame.Time) {
		c.live[frame.Underlying] = published
	}
}

func (c *cache) use(used *calibration) {
	others := slices.DeleteFunc(c.recent, func(other *calibration) bool { return other.record.ID == used.record.ID })
	c.recent = slices.Insert(others[:min(len(others), cacheSize-1)], 0, used)
}

func (c *cache) inMemory(id string) *calibration {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, published := range c.live {
		if published.record.ID == id {
			return published
		}
	}
	for _, recent := range c.recent {
		if recent.record.ID == id {
			c.use(recent)
			return recent
		}
	}
	return nil
}

func (c *cache) byID(ctx context.Context, id string) (*calibration, error) {
	if found := c.inMemory(id); found != nil {
		return found, nil
	}
	record, err := c.store.Calibration(ctx, id)
	if err != nil {
		return nil, err
	}
	restored, err := c.restore(record)
	if err == nil {
		c.add(restored)
	}
	return restored, err
}

// publishedInMemory may return nil.
func (c *cache) publishedInMemory(underlying string) *calibration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.live[underlying]
}

func (c *cache) allPublished() map[string]*calibration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.live)
}

func (c *cache) published(ctx context.Context, underlying string) (*calibration, error) {
	if found := c.publishedInMemory(underlying); found != nil {
		return found, nil
	}
	err := c.refresh(ctx)
	if found := c.publishedInMemory(underlying); found != nil {
		return found, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, fault.New(fault.NotFound, "NOTHING_PUBLISHED", "no calibration is published for %q", underlying).
		In("underlying").Fix("calibrate with publish set, or name a calibration by its id")
}

// refresh reads what the store says is published.
func (c *cache) refresh(ctx context.Context) error {
	ids, err := c.store.PublishedIDs(ctx)
	for _, id := range ids {
		if published, readErr := c.byID(ctx, id); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			c.publish(published)
		}
	}
	return err
}
