package endpoint

import (
	"bytes"
	"crypto/sha1" // vSphere shows SHA-1 thumbprints
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

const maxCAFile = 1 << 20

// TrustParams describes the parameters that say which certificate to accept.
func TrustParams() []sdk.Param {
	return []sdk.Param{
		{Name: "ca", Help: "The certificate's issuer, as PEM or as the absolute path of a PEM file. Unset: the image's roots."},
		{Name: "thumbprint", Help: "Accept only the certificate with this SHA-256 or SHA-1 hash, whoever issued it."},
		{Name: "insecure", Type: sdk.Bool, Default: "false", Help: "Do not check the certificate's issuer or name."},
	}
}

func trust(params sdk.Params) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, CipherSuites: cipherSuites()}
	var err error
	if params.Has("ca") {
		if config.RootCAs, err = Roots(params.String("ca")); err != nil {
			return nil, err
		}
	}
	if params.Has("thumbprint") {
		if config.VerifyConnection, err = pinned(params.String("thumbprint")); err != nil {
			return nil, err
		}
	}
	config.InsecureSkipVerify = params.Bool("insecure") || (params.Has("thumbprint") && !params.Has("ca"))
	return config, nil
}

// cipherSuites adds those that Go leaves out and that are all that some BMCs have. Go still prefers the others.
func cipherSuites() []uint16 {
	ids := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
		tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256,
	}
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return ids
}

// Roots reads the value of the parameter ca.
func Roots(value string) (*x509.CertPool, error) {
	content := []byte(value)
	if agentparams.IsPath(value) {
		file, err := os.Open(value)
		if err != nil {
			return nil, fmt.Errorf(`parameter "ca": %w: give the PEM itself, or the path of a file in the image`, err)
		}
		defer func() { _ = file.Close() }()
		if content, err = io.ReadAll(io.LimitReader(file, maxCAFile)); err != nil {
			return nil, fmt.Errorf(`parameter "ca": %w`, err)
		}
	}
	return agentparams.Roots(content)
}

type thumbprintError struct{ found string }

func (e thumbprintError) Error() string {
	return "its certificate has the thumbprint " + e.found + ", not the configured one: correct thumbprint if the certificate was replaced"
}

func pinned(thumbprint string) (func(tls.ConnectionState) error, error) {
	want, err := agentparams.Thumbprint(thumbprint)
	if err != nil {
		return nil, err
	}
	return func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		long, short := sha256.Sum256(leaf.Raw), sha1.Sum(leaf.Raw)
		if bytes.Equal(want, long[:]) || bytes.Equal(want, short[:]) {
			return nil
		}
		return thumbprintError{thumbprintOf(leaf)}
	}, nil
}

func thumbprintOf(certificate *x509.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":")
}
