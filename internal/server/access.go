package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/rpc/encryption"
)

// bearer gives all rights to whoever presents the token. The default authorizer gives others none.
type bearer string

func (b bearer) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	if subtle.ConstantTimeCompare([]byte(info.AuthToken), []byte("Bearer "+b)) != 1 {
		return nil, errors.New("wrong token")
	}
	return &authorization.Claims{System: authorization.RoleAdmin}, nil
}

// internodeTLS closes the ports of the history and matching services, which check no token. Both ends
// of a connection must hold a key that never leaves this process's memory.
type internodeTLS struct{ config *tls.Config }

func newInternodeTLS() (internodeTLS, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return internodeTLS{}, err
	}
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().AddDate(100, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return internodeTLS{}, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return internodeTLS{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return internodeTLS{&tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		ServerName:   name, RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		MinVersion: tls.VersionTLS13,
	}}, nil
}

func (t internodeTLS) GetInternodeServerConfig() (*tls.Config, error)         { return t.config, nil }
func (t internodeTLS) GetInternodeClientConfig() (*tls.Config, error)         { return t.config, nil }
func (internodeTLS) GetFrontendServerConfig() (*tls.Config, error)            { return nil, nil }
func (internodeTLS) GetFrontendClientConfig() (*tls.Config, error)            { return nil, nil }
func (internodeTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return nil, nil }

func (internodeTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
