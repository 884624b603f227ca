package devices

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// HTTPS is a device's web server, with a self-signed certificate of its own.
type HTTPS struct {
	*HTTP
	certificate []byte
}

// ServeHTTPS is ServeHTTP behind TLS.
func ServeHTTPS(ip string, handler http.Handler) (*HTTPS, error) {
	listener, err := listen(ip)
	if err != nil {
		return nil, err
	}
	certificate, err := selfSigned(listener.Addr().(*net.TCPAddr).IP)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return &HTTPS{serve(tls.NewListener(listener, config), "https", handler), certificate.Certificate[0]}, nil
}

func selfSigned(ip net.IP) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "simulated device"}, IPAddresses: []net.IP{ip},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// CA returns the certificate as PEM.
func (h *HTTPS) CA() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.certificate}))
}

// Thumbprint returns the certificate's SHA-256 hash, as pairs of digits between colons.
func (h *HTTPS) Thumbprint() string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(h.certificate)), " ", ":")
}
