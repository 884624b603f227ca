// Command manifests writes the plain manifests. Run it from the root of the checkout.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/nodefence/nodefence/deploy/internal/manifests"
)

func main() {
	if err := manifests.Write(context.Background(), "."); err != nil {
		fmt.Fprintln(os.Stderr, "manifests:", err)
		os.Exit(1)
	}
}
