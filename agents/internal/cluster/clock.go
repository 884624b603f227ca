package cluster

import (
	"net/http"
	"time"
)

// Now is the API server's time at its latest answer, to the second. Ages are measured against it, because it is the
// clock that stamped the objects and the executor's own may be wrong.
func (c *Client) Now() time.Time {
	if seen := c.answeredAt.Load(); seen != nil {
		return *seen
	}
	return time.Now()
}

type clockReader struct {
	client *Client
	next   http.RoundTripper
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		r.client.answeredAt.Store(&date)
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (r clockReader) WrappedRoundTripper() http.RoundTripper { return r.next }
