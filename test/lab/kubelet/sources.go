package kubelet

import (
	"context"
	"fmt"
	"maps"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// files maps relative paths to their content.
type files map[string][]byte

// Tokens are never renewed, so they last longer than any lab. They still end with their pod.
const tokenSeconds int64 = 7 * 24 * 60 * 60

func (p *Pod) secret(ctx context.Context, name string, items []corev1.KeyToPath, optional *bool) (files, error) {
	return p.fetch(ctx, "secret "+name, items, optional, func(ctx context.Context) (files, error) {
		secret, err := p.node.core.Secrets(p.spec.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return secret.Data, nil
	})
}

func (p *Pod) configMap(ctx context.Context, name string, items []corev1.KeyToPath, optional *bool) (files, error) {
	return p.fetch(ctx, "configmap "+name, items, optional, func(ctx context.Context) (files, error) {
		configMap, err := p.node.core.ConfigMaps(p.spec.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		data := files{}
		maps.Copy(data, configMap.BinaryData)
		for key, value := range configMap.Data {
			data[key] = []byte(value)
		}
		return data, nil
	})
}

// fetch reads an object's data, and picks the items from it, or all if none are named.
func (p *Pod) fetch(ctx context.Context, object string, items []corev1.KeyToPath, optional *bool, get func(context.Context) (files, error)) (files, error) {
	required := optional == nil || !*optional
	var data files
	err := p.node.call(ctx, func(ctx context.Context) (err error) {
		if data, err = get(ctx); required {
			return err
		}
		return client.IgnoreNotFound(err)
	})
	if err != nil || len(items) == 0 {
		return data, err
	}
	picked := files{}
	for _, item := range items {
		if value, ok := data[item.Key]; ok {
			picked[item.Path] = value
		} else if required {
			return nil, fmt.Errorf("%s has no key %s", object, item.Key)
		}
	}
	return picked, nil
}

func (p *Pod) projected(ctx context.Context, sources []corev1.VolumeProjection) (files, error) {
	all := files{}
	for _, source := range sources {
		data, err := p.projection(ctx, source)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, data)
	}
	return all, nil
}

func (p *Pod) projection(ctx context.Context, source corev1.VolumeProjection) (files, error) {
	switch {
	case source.Secret != nil:
		return p.secret(ctx, source.Secret.Name, source.Secret.Items, source.Secret.Optional)
	case source.ConfigMap != nil:
		return p.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
	case source.DownwardAPI != nil:
		return p.downward(source.DownwardAPI.Items)
	case source.ServiceAccountToken != nil:
		token, err := p.token(ctx, source.ServiceAccountToken.Audience)
		return files{source.ServiceAccountToken.Path: []byte(token)}, err
	}
	return nil, errUnsupportedVolume
}

func (p *Pod) token(ctx context.Context, audience string) (token string, err error) {
	pod := p.spec
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(tokenSeconds),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	if audience != "" {
		request.Spec.Audiences = []string{audience}
	}
	err = p.node.call(ctx, func(ctx context.Context) error {
		issued, err := p.node.core.ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
		if err == nil {
			token = issued.Status.Token
		}
		return err
	})
	return token, err
}
