package metal3

import (
	"errors"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodefence/nodefence/sdk"
)

// config finds the hosts' cluster. Its errors leave out the parser's, which may quote the kubeconfig.
func (a agent) config(params sdk.Params) (*rest.Config, error) {
	if !params.Has("kubeconfig") {
		return a.own()
	}
	const fix = ": give the text of one, as kubectl config view --minify --flatten prints it"
	file, err := clientcmd.Load([]byte(params.String("kubeconfig")))
	if err != nil {
		return nil, errors.New(`parameter "kubeconfig" is no kubeconfig` + fix)
	}
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile+user.ClientCertificate+user.ClientKey != "" {
			return nil, errors.New(`parameter "kubeconfig" logs in through a program or a file, which a Job does not have: put a token or a certificate in it`)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New(`parameter "kubeconfig" has no current context with a server, or names a file` + fix)
	}
	return config, nil
}
