package server

import (
	"context"

	"github.com/eventvol/eventvol/internal/fault"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

func (s *service) StartTraining(ctx context.Context, request *pb.StartTrainingRequest) (*pb.Job, error) {
	if _, err := s.findModel(request.Model); err != nil {
		return nil, fault.As(err).In("model")
	}
	return s.startFit(ctx, request)
}
