package redfish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/agents/internal/secret"
	"github.com/nodefence/nodefence/sdk"
)

const maxReply = 1 << 20

// client logs in with each request, so that a killed Job leaves no session behind: BMCs allow only a few.
type client struct {
	bmc                *endpoint.Endpoint
	username, password string
}

type statusError struct {
	error
	status int
}

func hasStatus(err error, status int) bool {
	var failure statusError
	return errors.As(err, &failure) && failure.status == status
}

func get[T any](ctx context.Context, c client, path string) (resource T, etag string, err error) {
	body, etag, err := c.send(ctx, http.MethodGet, path, nil, "")
	if err == nil && json.Unmarshal(body, &resource) != nil {
		err = fmt.Errorf("%s answered %s with something other than Redfish: check address", c.bmc.URL.Host, c.hide(path))
	}
	return resource, etag, err
}

func (c client) send(ctx context.Context, method, path string, body []byte, ifMatch string) (reply []byte, etag string, err error) {
	target, err := c.bmc.URL.Parse(path)
	if err != nil {
		return nil, "", fmt.Errorf("%s gave the link %q, which is no URL", c.bmc.URL.Host, c.hide(path))
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	request.SetBasicAuth(c.username, c.password)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("OData-Version", "4.0")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if ifMatch != "" {
		request.Header.Set("If-Match", ifMatch)
	}
	response, err := c.bmc.Client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		reply, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return nil, "", cmp.Or(c.bmc.Explain(err), fmt.Errorf("reading the reply of %s: %w", c.bmc.URL.Host, err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, "", c.refusal(method+" "+path, response.StatusCode, reply)
	}
	return reply, response.Header.Get("ETag"), nil
}

func (c client) refusal(request string, status int, reply []byte) error {
	answer := c.hide(fmt.Sprintf("%s answered %s with %d %s%s", c.bmc.URL.Host, request, status, http.StatusText(status), reason(reply)))
	switch status {
	case http.StatusUnauthorized:
		return sdk.Fatal(fmt.Errorf("the login was refused: check username and password (%s)", answer))
	case http.StatusForbidden:
		return sdk.Fatal(fmt.Errorf("the user lacks a right: give it the Operator role (%s)", answer))
	}
	return statusError{errors.New(answer), status}
}

func (c client) hide(words string) string {
	return secret.Hide(words, c.password, c.username+":"+c.password)
}

// reason finds the most specific message in a Redfish error.
func reason(reply []byte) string {
	var body struct {
		Error struct {
			Message  string
			Extended []struct{ Message, MessageID string } `json:"@Message.ExtendedInfo"`
		}
	}
	_ = json.Unmarshal(reply, &body) // a reply in another form gives no reason
	message := body.Error.Message
	if details := body.Error.Extended; len(details) > 0 {
		message = cmp.Or(details[0].Message, details[0].MessageID, message)
	}
	if message == "" {
		return ""
	}
	return ": " + message
}
