package libvirtd

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// All daemons of a process have one issuer and one client, as the hosts of a pool do.
var (
	authority = sync.OnceValue(NewAuthority)
	client    = sync.OnceValue(func() Pair { return authority().issue() })
)

// A Pair is a certificate and its key, as PEM.
type Pair struct {
	Certificate, Key string

	template *x509.Certificate
	private  *ecdsa.PrivateKey
}

// NewAuthority returns a pair that signs itself.
func NewAuthority() Pair {
	return Pair{}.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "lab authority"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign})
}

func (p Pair) issue(addresses ...net.IP) Pair {
	return p.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "lab"}, IPAddresses: addresses, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func (p Pair) sign(template *x509.Certificate) Pair {
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0), true
	made := Pair{template: template, private: sure(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	if p.private == nil {
		p = made
	}
	der := sure(x509.CreateCertificate(rand.Reader, template, p.template, &made.private.PublicKey, p.private))
	made.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	made.Key = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: sure(x509.MarshalPKCS8PrivateKey(made.private))}))
	return made
}

// sure is for what can fail only by a mistake in this package.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
