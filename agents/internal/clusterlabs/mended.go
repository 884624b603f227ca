package clusterlabs

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/nodefence/nodefence/agents/internal/process"
)

var (
	//go:embed ec2.py
	mendedAWS string
	//go:embed redfish.py
	mendedRedfish string
)

// command returns what runs a program. Two are unsafe as they are, and run under a script of ours.
func command(name, path string) ([]string, error) {
	script, mended := map[string]string{fenceAWS: mendedAWS, "fence_redfish": mendedRedfish}[name]
	if !mended {
		return []string{path}, nil
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	python := process.Interpreter(string(source))
	if python == nil {
		return nil, fmt.Errorf("%s %w: it is not a Python script", path, ErrUnusable)
	}
	return append(python, "-c", script, path), nil
}
