package servertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/eventvol/eventvol/client"
)

// Authority is a certificate authority that lasts for one test.
type Authority struct {
	File string // its certificate, in PEM

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority makes an authority.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{File: filepath.Join(t.TempDir(), "ca.pem"), key: newKey(t), certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	a.sign(t, a.certificate, a.key, a.File)
	return a
}

// Issue writes a certificate that suits a loopback server or a client, with an organisational unit.
func (a *Authority) Issue(t testing.TB, unit string) (certFile, keyFile string) {
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	a.IssueTo(t, unit, certFile, keyFile)
	return certFile, keyFile
}

// IssueTo is Issue with given files.
func (a *Authority) IssueTo(t testing.TB, unit, certFile, keyFile string) {
	key := newKey(t)
	encoded, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	writePEM(t, keyFile, "EC PRIVATE KEY", encoded)
	a.sign(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "test", OrganizationalUnit: []string{unit}}, NotAfter: a.certificate.NotAfter,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, key, certFile)
}

// ClientTLS returns a client's configuration that trusts the authority and, if certified, has a certificate from it.
func (a *Authority) ClientTLS(t testing.TB, certified bool, unit string) *tls.Config {
	var certFile, keyFile string
	if certified {
		certFile, keyFile = a.Issue(t, unit)
	}
	config, err := client.LoadTLS(a.File, certFile, keyFile)
	check(t, err)
	return config
}

func (a *Authority) sign(t testing.TB, template *x509.Certificate, key *ecdsa.PrivateKey, file string) {
	signed, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	check(t, err)
	writePEM(t, file, "CERTIFICATE", signed)
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return key
}

func writePEM(t testing.TB, file, kind string, contents []byte) {
	check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: contents}), 0o600))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
