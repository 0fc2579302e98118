package auth_test

import (
	"strings"
	"testing"

	"github.com/eventvol/eventvol/server/auth"
)

const token = "0123456789abcdef"

func TestUnsafeOrIncompleteSettingsAreRefusedWithoutShowingAToken(t *testing.T) {
	for cause, config := range map[string]auth.Config{
		"fewer than 16":        {Tokens: []string{token[:15]}},
		"characters":           {ReadOnlyTokens: []string{""}},
		"both roles":           {Tokens: []string{token}, ReadOnlyTokens: []string{token}},
		"--tls-key":            {CertFile: "cert.pem"},
		"server's certificate": {ClientCAFile: "ca.pem"},
		"absent.pem":           {CertFile: "absent.pem", KeyFile: "key.pem"},
	} {
		if _, err := auth.New(config); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), token[:10]) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestOnlyAWholeBearerTokenIsAccepted(t *testing.T) {
	guard, err := auth.New(auth.Config{Tokens: []string{token + "\n"}})
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]auth.Role{
		"Bearer " + token: auth.ReadWrite, "bearer " + token: auth.ReadWrite,
		"": 0, "Bearer": 0, token: 0, "Basic " + token: 0, "Bearer " + token[:15]: 0, "Bearer " + token + "0": 0,
	} {
		if role, err := guard.Identify(header, nil); role != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got role %d and %v", header, role, err)
		}
	}
}

func TestExposureNeedsEachProtectionOrItsWaiver(t *testing.T) {
	for _, config := range []auth.Config{{AllowPlaintext: true, Tokens: []string{token}}, {AllowPlaintext: true, AllowAnonymous: true}} {
		guard, err := auth.New(config)
		if err != nil || guard.CheckExposure() != nil {
			t.Errorf("%+v is refused", config)
		}
	}
}
