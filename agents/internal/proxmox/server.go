package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const maxReply = 16 << 20

// A server is one host's API. It passes on what is asked of the cluster's other hosts.
type server struct {
	*endpoint.Endpoint
	tokenID, secret string
}

func serversOf(params sdk.Params) (servers []*server, err error) {
	addresses, err := agentparams.ProxmoxServers(params)
	if err != nil {
		return nil, err
	}
	tokenID, err := agentparams.ProxmoxTokenID(params)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		e, err := endpoint.At(address, params, "servers", maxReply)
		if err != nil {
			return nil, err
		}
		servers = append(servers, &server{e, tokenID, strings.TrimSpace(params.String("token_secret"))})
	}
	return servers, nil
}

type statusError struct {
	error
	status int
}

func hasStatus(err error, status int) bool {
	failure, ok := errors.AsType[statusError](err)
	return ok && failure.status == status
}

func get[T any](ctx context.Context, s *server, path string) (T, error) {
	return call[T](ctx, s, http.MethodGet, path, nil)
}

func call[T any](ctx context.Context, s *server, method, path string, form url.Values) (data T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL.String()+"/api2/json"+path, strings.NewReader(form.Encode()))
	if err != nil {
		return data, err
	}
	request.Header.Set("Authorization", "PVEAPIToken="+s.tokenID+"="+s.secret)
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	var body []byte
	response, err := s.Client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return data, cmp.Or(s.Explain(err), fmt.Errorf("reading the reply of %s: %w", s.URL.Host, err))
	}
	if response.StatusCode != http.StatusOK {
		return data, s.refusal(method+" "+path, response)
	}
	var reply struct{ Data *T }
	if json.Unmarshal(body, &reply) != nil || reply.Data == nil {
		return data, fmt.Errorf("%s answered %s with something other than Proxmox's API: check servers", s.URL.Host, path)
	}
	return *reply.Data, nil
}

// The statuses with which one host says that it cannot connect to another, or got no answer from it.
const statusNoConnection, statusNoAnswer = 595, 596

// refusal quotes the status line, which is where Proxmox puts its reason.
func (s *server) refusal(request string, response *http.Response) error {
	said := text.Hide(fmt.Sprintf("%s answered %s with %s", s.URL.Host, request, response.Status), s.secret)
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return sdk.Fatal(fmt.Errorf("%s refused the login: check token_id and token_secret, and that the token has not expired", s.URL.Host))
	case http.StatusForbidden:
		return sdk.Fatal(fmt.Errorf("%s: give both the token and its user VM.Audit and VM.PowerMgmt on the VM", said))
	case statusNoConnection, statusNoAnswer:
		said += ": that host is out of reach, and its VMs may still run"
	case http.StatusInternalServerError, http.StatusBadRequest:
	default:
		said += ": check servers"
	}
	return statusError{errors.New(said), response.StatusCode}
}
