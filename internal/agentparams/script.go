package agentparams

import (
	"errors"
	"regexp"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// The agent script, and those of its parameters that say what runs. All others are data for that program.
const (
	ScriptAgent   = "script"
	ScriptText    = "script"
	ScriptProgram = "program"
	ScriptImage   = "image"
)

// maxVariable is well below the 128 KiB that Linux allows one variable.
const maxVariable = 64 << 10

var imageName = regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]-]*$`)

// IsCode reports whether a parameter says what the agent script runs.
func IsCode(agent, param string) bool {
	return agent == ScriptAgent && (param == ScriptText || param == ScriptProgram || param == ScriptImage)
}

// ScriptSource returns the script without what an editor on Windows adds, which would break its #! line.
func ScriptSource(params sdk.Params) string {
	return strings.ReplaceAll(strings.TrimPrefix(params.String(ScriptText), "\uFEFF"), "\r\n", "\n")
}

// Script refuses a step that names no program or two, and data that no variable can hold.
func Script(spec sdk.Spec, params sdk.Params) error {
	var errs []error
	switch source := ScriptSource(params); {
	case !params.Has(ScriptText) && !params.Has(ScriptProgram):
		errs = append(errs, sdk.Fatal(Refusal{Param: ScriptText, Unless: ScriptProgram,
			Reason: "is missing: put the script under the data key script of the method's ConfigMap, or set image and program"}))
	case params.Has(ScriptText) && params.Has(ScriptProgram):
		errs = append(errs, refuse(ScriptProgram, "is set, and so is script: keep one"))
	case params.Has(ScriptProgram):
	case !strings.HasPrefix(source, "#!"):
		errs = append(errs, invalid(ScriptText, "it must be the script itself, under the data key script of the method's ConfigMap, and start with a line such as #!/bin/sh"))
	case !strings.Contains(strings.TrimSpace(source), "\n"):
		errs = append(errs, invalid(ScriptText, "it is all on one line: in YAML, write script: | and indent the lines under it"))
	}
	if params.Has(ScriptImage) && !imageName.MatchString(params.String(ScriptImage)) {
		errs = append(errs, invalid(ScriptImage, "write an image's name, such as registry.example/plug:v1"))
	}
	for _, p := range spec.Params {
		if value := params.String(p.Name); p.Name != ScriptText && (len(value) > maxVariable || strings.Contains(value, "\x00")) {
			errs = append(errs, refuse(p.Name, "holds a NUL or more than 64 KiB, which a variable cannot: shorten it, or encode it as text"))
		}
	}
	return errors.Join(errs...)
}
