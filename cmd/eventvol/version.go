package main

import (
	"context"

	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

type versionCommand struct {
	jsonFlag
	serverFlags
}

func (cmd *versionCommand) Run(ctx context.Context, c *console) error {
	info, err := ask(ctx, &cmd.serverFlags, (*client.Client).GetServerInfo, &pb.GetServerInfoRequest{})
	if err != nil {
		return err
	}
	return cmd.print(c, info, func(p *page) {
		p.line("eventvol %s, kernels %s%s", info.GetBuild().GetVersion(), info.GetBuild().GetKernels(), when(cmd.Server != "", ", at "+cmd.Server))
	})
}
