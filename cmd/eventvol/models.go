package main

import (
	"context"

	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

type modelsCommand struct{ listFlags }

func (cmd *modelsCommand) Run(ctx context.Context, c *console) error {
	list, err := listPages(ctx, c, &cmd.listFlags, func(ctx context.Context, api *client.Client, size int32, token string) (*pb.ListModelsResponse, int, error) {
		reply, err := api.ListModels(ctx, &pb.ListModelsRequest{PageSize: size, PageToken: token})
		if err == nil && token != "" {
			reply.Models = nil // every page repeats them
		}
		return reply, len(reply.GetTrainedModels()), err
	})
	if err != nil {
		return err
	}
	return cmd.print(c, list, func(p *page) {
		var models, trained [][]string
		for _, m := range list.Models {
			models = append(models, []string{m.Name, when(m.RunsByDefault, "yes"), when(m.UsesBase, "yes"), m.Description})
		}
		for _, m := range list.TrainedModels {
			trained = append(trained, []string{m.Id, m.Model, m.Base, count(len(m.Events)), clock(m.CreateTime), m.Title})
		}
		p.section("Models, for --model", "name|default|takes --base|", models)
		p.section("Trained weights, for --trained", "id|model|base|>events|trained|title", trained)
	})
}
