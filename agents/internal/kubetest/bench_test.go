package kubetest

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// BenchmarkRelease measures the time from Run until 30 pods are gone, before and after the cluster grows.
func BenchmarkRelease(b *testing.B) {
	var small float64
	b.Run("1 node", func(b *testing.B) { small = timeRelease(b) })
	crowd := emptyWorld(b, shared)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 5000 {
		group.Go(func() error {
			name := crowd.addNode(fmt.Sprint(crowd.name, "-", i)).Name
			crowd.addPod(name+"-a", on(name))
			crowd.addPod(name+"-b", on(name))
			return nil
		})
	}
	must(b, group.Wait())
	b.Run("5000 nodes", func(b *testing.B) {
		if large := timeRelease(b); small > 0 {
			b.ReportMetric(large/small, "times-1-node")
		}
	})
}

func timeRelease(b *testing.B) (medianMilliseconds float64) {
	const pods = 30
	var times []time.Duration
	for b.Loop() {
		w := serialWorld(b)
		for i := range pods {
			w.addPod(fmt.Sprint("p", i))
		}
		w.awaitCache(pods)
		var mu sync.Mutex
		var gone time.Time
		s := w.release()
		s.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if r.Method == http.MethodDelete {
				mu.Lock()
				defer mu.Unlock()
				gone = time.Now()
			}
			return response, err
		}
		began := time.Now()
		s.run().succeeds("force-deleted 30 pods")
		times = append(times, gone.Sub(began))
	}
	slices.Sort(times)
	medianMilliseconds = times[len(times)/2].Seconds() * 1000
	b.ReportMetric(0, "ns/op") // mostly the set-up
	b.ReportMetric(medianMilliseconds, "ms-to-pods-gone")
	return medianMilliseconds
}
