package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/process"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// exitRefused is EX_NOPERM of sysexits.h.
const exitRefused = 77

// program is the user's, with one request's parameters.
type program struct {
	req sdk.Request
	// argv is the program, or else the interpreter of source.
	argv     []string
	source   string
	env      []string
	redactor text.Redactor
}

func newProgram(req sdk.Request) (program, error) {
	if err := agentparams.Script(spec, req.Params); err != nil {
		return program{}, err
	}
	p := program{req: req, source: agentparams.ScriptSource(req.Params), argv: []string{req.Params.String(agentparams.ScriptProgram)}, env: []string{
		"FENCE_NODE=" + req.Node.Name, "FENCE_PROVIDER_ID=" + req.Node.ProviderID, "FENCE_SYSTEM_UUID=" + req.Node.SystemUUID,
	}}
	// The interpreter is called by name, since the Job's one writable folder may be mounted noexec.
	if p.source != "" {
		if p.argv = process.Interpreter(p.source); p.argv == nil {
			return program{}, sdk.Fatal(errors.New("the script's #! line names no interpreter: write one, as in #!/bin/sh"))
		}
	}
	found, err := exec.LookPath(p.argv[0])
	if err == nil {
		p.argv[0], err = filepath.Abs(found)
	}
	if err != nil {
		return program{}, sdk.Fatal(fmt.Errorf("the script cannot run (%w): correct its #! line or program, or set image to one that has it", err))
	}
	for _, param := range spec.Params {
		value := req.Params.String(param.Name)
		if !agentparams.IsCode(spec.Name, param.Name) {
			p.env = append(p.env, "FENCE_"+strings.ToUpper(param.Name)+"="+value)
		}
		if param.Secret && value != "" {
			p.redactor = p.redactor.With(value, req.Params.String("username")+":"+value)
		}
	}
	return p, nil
}

// call runs the program with one word, in a folder that goes with whatever it writes there. Only an exit with 0 is an answer.
func (p program) call(ctx context.Context, word string) (answer, error) {
	dir, err := os.MkdirTemp("", "script")
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	argv := slices.Clone(p.argv)
	if p.source != "" {
		const file = "./script"
		if err := os.WriteFile(filepath.Join(dir, file), []byte(p.source), 0o600); err != nil {
			return answer{}, err
		}
		argv = append(argv, file)
	}
	out, err := process.Command{Argv: append(argv, word), Env: p.env, Dir: dir}.Run(ctx)
	if out.Stderr != "" {
		fmt.Fprintln(os.Stderr, p.redactor.Apply(out.Stderr))
	}
	said := answer{out, word, p.redactor}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the script's %s did not finish in time and was killed: check the network path to the device, or raise the step's timeout", word)
	case err != nil:
		err = fmt.Errorf("running the script's %s: %w", word, err)
	case out.Code == exitRefused:
		err = sdk.Fatal(fmt.Errorf("the script's %s was refused (%s): correct the login", word, said.lastWords()))
	case out.Code < 0:
		err = fmt.Errorf("the script's %s was ended by a signal (%s): if it ran out of memory, raise the limit in a PodTemplate", word, said.lastWords())
	case out.Code != 0:
		err = fmt.Errorf("the script's %s exited with %d (%s): check the script and its parameters, or read the Job's log", word, out.Code, said.lastWords())
	}
	return said, err
}

// An answer is what the program printed for a word.
type answer struct {
	process.Output
	word     string
	redactor text.Redactor
}

// is reports whether the program printed that word and nothing else.
func (a answer) is(word string) bool {
	return !a.Partial && strings.ToLower(strings.TrimSpace(a.Stdout)) == word
}

func (a answer) unclear(one, other string) string {
	return fmt.Sprintf("the script's %s printed neither %s nor %s alone (%s): have it print one word, and all else to standard error",
		a.word, one, other, process.LastWords(a.redactor.Apply(a.Stdout)))
}

func (a answer) lastWords() string {
	return process.LastWords(a.redactor.Apply(a.Stdout + "\n" + a.Stderr))
}
