package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// healthCommand reads serve's own variables, so that in a container it needs no flags.
type healthCommand struct {
	HTTPAddr string        `name:"http-addr" placeholder:"${http_addr}" default:"${http_addr}" env:"EVENTVOL_HTTP_ADDR" help:"The server's HTTP address."`
	TLSCert  string        `placeholder:"FILE" env:"EVENTVOL_TLS_CERT" help:"The server's certificate, if it has one."`
	Timeout  time.Duration `placeholder:"3s" default:"3s" help:"Give up after this long."`
}

func (cmd *healthCommand) Run(ctx context.Context, c *console) error {
	host, port, err := net.SplitHostPort(cmd.HTTPAddr)
	if err != nil {
		return fmt.Errorf("--http-addr: %w", err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	ctx, cancel := context.WithTimeout(ctx, cmd.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http"+when(cmd.TLSCert != "", "s")+"://"+net.JoinHostPort(host, port)+"/readyz", nil)
	if err != nil {
		return err
	}
	// The certificate names the server as others reach it, and the probe sends no secret.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no server answers: %w; check --http-addr", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("the server is not ready: %s %s", response.Status, strings.TrimSpace(string(reason)))
	}
	_, err = fmt.Fprintln(c.out, "ready")
	return err
}
