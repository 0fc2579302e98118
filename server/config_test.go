package server_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/eventvol/eventvol/models/njsde"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server"
	"github.com/eventvol/eventvol/server/servertest"
)

func TestASettingOutOfRangeIsRefusedByName(t *testing.T) {
	for flag, config := range map[string]server.Config{
		"--queue":               {Queue: -1},
		"--max-age":             {MaxAge: -time.Minute},
		"--max-contracts":       {Limits: server.Limits{Contracts: math.MaxInt}},
		"--max-published-error": {MaxPublishedError: math.NaN()},
	} {
		if _, err := server.New(t.Context(), config); err == nil || !strings.HasPrefix(err.Error(), flag+" ") {
			t.Errorf("got %v, want a refusal of %s", err, flag)
		}
	}
}

func TestTheStatedLimitOnPathsIsOneThatTheModelsAccept(t *testing.T) {
	for _, asked := range []int{0, 2 * njsde.MaxPaths} {
		c := servertest.InProcess(t, server.Config{Limits: server.Limits{Paths: asked}})
		if stated := must(c.GetServerInfo(t.Context(), new(pb.GetServerInfoRequest))).Limits.MaxPaths; stated != njsde.MaxPaths {
			t.Errorf("asked for %d, the server states %d", asked, stated)
		}
	}
}
