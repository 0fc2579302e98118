//go:build durability

// Package durability_test kills, starves and strands real eventvol processes. The script run starts what it needs.
package durability_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/server/store"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "eventvol")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "eventvol")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/eventvol").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
}

// process is a running eventvol, killed at the end of its test.
type process struct {
	*client.Client // nil for a worker
	command        *exec.Cmd
	httpAddr       string
}

var redialAtOnce = client.WithDialOptions(grpc.WithConnectParams(grpc.ConnectParams{
	Backoff: backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1, MaxDelay: 10 * time.Millisecond}, MinConnectTimeout: 10 * time.Second,
}))

func launch(t testing.TB, verb string, at store.Config, flags ...string) *process {
	t.Helper()
	p := &process{httpAddr: freeAddr(t)}
	args := append([]string{verb, "--log-level", "error", "--http-addr", p.httpAddr}, flags...)
	if at.URL != "" {
		args = append(args, "--database", at.URL)
	} else {
		args = append(args, "--data-dir", at.Dir)
	}
	if verb == "serve" {
		grpcAddr := freeAddr(t)
		args, p.Client = append(args, "--grpc-addr", grpcAddr), must(client.Dial(grpcAddr, redialAtOnce))
	}
	var output bytes.Buffer
	p.command = exec.Command(binary, args...)
	p.command.Stdout, p.command.Stderr = &output, &output
	check(t, p.command.Start())
	t.Cleanup(func() {
		p.kill()
		if p.command.ProcessState.Exited() {
			t.Errorf("eventvol %s ended by itself", verb)
		}
		if p.Client != nil {
			p.Close()
		}
		if t.Failed() && output.Len() > 0 {
			t.Logf("eventvol %s wrote:\n%s", verb, output.Bytes()[max(output.Len()-2000, 0):])
		}
	})
	return p
}

// start launches a process and waits until it is ready.
func start(t testing.TB, verb string, at store.Config, flags ...string) *process {
	t.Helper()
	p := launch(t, verb, at, flags...)
	eventually(t, func() error { return errorOf(p.get(t.Context(), "/readyz")) })
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // it may be dead already
	_ = p.command.Wait()
}

func (p *process) get(ctx context.Context, path string) ([]byte, error) {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.httpAddr+path, nil)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// metric returns the value of a series, which is 0 until it appears.
func (p *process) metric(t testing.TB, series string) float64 {
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`)
	if match := line.FindSubmatch(must(p.get(t.Context(), "/metrics"))); match != nil {
		return must(strconv.ParseFloat(string(match[1]), 64))
	}
	return 0
}

// awaitStudyUnderWay waits until the process has finished a part of a study.
func (p *process) awaitStudyUnderWay(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		if p.metric(t, `eventvol_job_part_seconds_count{kind="study"}`) == 0 {
			return errors.New("no part is done")
		}
		return nil
	})
}

var portsTried atomic.Int32

// freeAddr gives each port once, from below the range that the kernel hands out,
// so that no connection can take it while its server is down.
func freeAddr(t testing.TB) string {
	const first, count = 21000, 1000
	for tried := portsTried.Add(1); tried < count; tried = portsTried.Add(1) {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", first+tried)); err == nil {
			check(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// provided returns something that the script run sets up, or skips the test.
func provided(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("%s is not set: use server/durability/run, as root", variable)
	}
	return value
}

func eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }
