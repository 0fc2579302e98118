package main

import (
	"context"

	"github.com/eventvol/eventvol/server/store"
)

type backupCommand struct {
	To      string `arg:"" help:"A folder for the copy. To restore, serve it with --data-dir."`
	DataDir string `placeholder:"DIR" env:"EVENTVOL_DATA_DIR" help:"The folder of the record. The default is serve's."`
}

func (cmd *backupCommand) Run(ctx context.Context, c *console) error {
	from, err := dataDirOrDefault(cmd.DataDir)
	if err != nil {
		return err
	}
	if err := store.Backup(ctx, from, cmd.To); err != nil {
		return err
	}
	c.status("copied the record in %s to %s", from, cmd.To)
	return nil
}
