package cluster

import (
	"cmp"
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User returns who the cluster takes the caller to be.
func User(ctx context.Context, c client.Client) (string, error) {
	user, _, err := UserAndTime(ctx, c)
	return user, err
}

// UserAndTime also returns the API server's time, which is nearer to the controller's than a laptop's may be. If it
// cannot be asked, the time is this machine's.
func UserAndTime(ctx context.Context, c client.Client) (string, time.Time, error) {
	var review authenticationv1.SelfSubjectReview
	err := c.Create(ctx, &review)
	return review.Status.UserInfo.Username, cmp.Or(review.CreationTimestamp.Time, time.Now()).UTC().Truncate(time.Second), err
}
