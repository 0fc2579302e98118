package auth

import (
	"crypto/tls"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/eventvol/eventvol/client"
)

func serverTLS(config Config) (*tls.Config, error) {
	if config.CertFile == "" && config.KeyFile == "" && config.ClientCAFile == "" {
		return nil, nil
	}
	if config.CertFile == "" || config.KeyFile == "" {
		return nil, errors.New("TLS needs both the server's certificate and its key (--tls-cert and --tls-key)")
	}
	files, err := client.LoadTLS(config.ClientCAFile, config.CertFile, config.KeyFile)
	if err != nil {
		return nil, err
	}
	renewable := &renewableCertificate{certFile: config.CertFile, keyFile: config.KeyFile, current: &files.Certificates[0]}
	result := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: renewable.get}
	if files.RootCAs != nil {
		// Health probes have no certificate, so Identify insists on one, not the handshake.
		result.ClientCAs, result.ClientAuth = files.RootCAs, tls.VerifyClientCertIfGiven
	}
	return result, nil
}

// renewableCertificate follows its files, so that a renewal needs no restart.
type renewableCertificate struct {
	certFile, keyFile string

	mu       sync.Mutex
	current  *tls.Certificate
	modified time.Time
}

// get keeps the last good pair while a renewal is half written.
func (r *renewableCertificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file, err := os.Stat(r.certFile); err == nil && !file.ModTime().Equal(r.modified) {
		if renewed, err := tls.LoadX509KeyPair(r.certFile, r.keyFile); err == nil {
			r.current, r.modified = &renewed, file.ModTime()
		}
	}
	return r.current, nil
}
