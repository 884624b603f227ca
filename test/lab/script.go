package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/powerstrip"
)

const scriptKey = "script"

// ExampleScript returns the script with which a file of examples/ starts.
func ExampleScript(file string) (string, error) {
	root, err := Checkout()
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(root, "examples", file))
	if err != nil {
		return "", err
	}
	var first corev1.ConfigMap
	if err = yaml.Unmarshal(text, &first); err == nil && first.Data[scriptKey] == "" {
		err = fmt.Errorf("%s does not start with a script", file)
	}
	return first.Data[scriptKey], err
}

// SmartPlugAccess has the script of examples/smart-plug.yaml switch a strip's first outlet.
func SmartPlugAccess(ctx context.Context, strip *powerstrip.Strip) (Access, error) {
	if err := install(ctx, "fence-agents"); err != nil { // for Python and its requests, as in the image
		return Access{}, err
	}
	script, err := ExampleScript("smart-plug.yaml")
	return Access{"script", map[string]string{
		scriptKey: script, "address": strings.TrimPrefix(strip.URL(), "http://"), "username": devices.Username, "password": devices.Password,
	}}, err
}
