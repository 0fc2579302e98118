package server

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/eventvol/eventvol/server/store"
)

const pruneInterval = time.Minute

// prune applies the retention, if the operator has set one, until ctx ends.
func (s *service) prune(ctx context.Context) {
	if s.config.Retention == (store.Retention{}) {
		return
	}
	for {
		deleted, err := s.store.Prune(ctx, s.config.Retention)
		if err != nil && ctx.Err() == nil {
			s.log.Error("cannot delete expired records", zap.Error(err))
		} else if deleted > 0 {
			s.log.Info("deleted expired records", zap.Int("count", deleted))
		}
		select {
		case <-time.After(pruneInterval):
		case <-ctx.Done():
			return
		}
	}
}
