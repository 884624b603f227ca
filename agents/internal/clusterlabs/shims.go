package clusterlabs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/shim"
	"github.com/nodefence/nodefence/sdk"
)

// scripts names the parameters whose command prints a secret.
var scripts = map[string]string{shim.Password: "password_script", shim.PrivPassword: "snmp_priv_passwd_script"}

// shims stand between one run of a program and ipmitool or the SNMP tools. The zero value changes nothing.
type shims struct {
	dir string
	env []string
	// lines replace the input's lines for the keys in replaced.
	lines    string
	replaced []string
}

func (p *program) installShims(ctx context.Context) (s shims, err error) {
	config := shim.Config{Tools: map[string][]string{}, Secrets: map[string]string{}, States: snmpStates[p.name]}
	for _, tool := range shim.Tools {
		param, uses := p.inputs[tool+"_path"]
		if !uses {
			continue
		}
		command := strings.Fields(p.req.Params.String(param.Name))
		if len(command) == 0 {
			command = []string{cmp.Or(param.Content.Default, tool)}
		}
		if _, err := exec.LookPath(command[0]); err != nil {
			return s, sdk.Fatal(fmt.Errorf("%s needs %s (%w): correct %s, or add what is missing to the image", p.name, tool, err, param.Name))
		}
		config.Tools[tool] = command
	}
	if len(config.Tools) == 0 {
		return s, nil
	}
	s.replaced = []string{"use_sudo"} // sudo would drop the shim's environment, and no tool needs it to reach a network
	for _, name := range shim.Secrets {
		value, err := p.secret(ctx, name)
		if err != nil {
			return s, err
		}
		if s.replaced = append(s.replaced, name, scripts[name]); value != "" {
			config.Secrets[name] = value
			s.lines += name + "=" + shim.Placeholder + "\n"
		}
	}
	if s.dir, s.env, err = shim.Install(config); err != nil {
		return s, fmt.Errorf("preparing to run %s: %w", p.name, err)
	}
	for tool := range config.Tools {
		s.lines += tool + "_path=" + filepath.Join(s.dir, tool) + "\n"
	}
	return s, nil
}

// secret runs a secret's script in the program's stead, which would put what it prints on a command line.
func (p *program) secret(ctx context.Context, name string) (string, error) {
	if _, ok := p.inputs[name]; !ok {
		return "", nil
	}
	if _, ok := p.inputs[scripts[name]]; !ok || !p.req.Params.Has(scripts[name]) {
		return p.req.Params.String(name), nil
	}
	out, err := execute(ctx, []string{"/bin/sh"}, p.req.Params.String(scripts[name])+"\n")
	value := strings.TrimRight(out.stdout, " \t\r\n")
	if err == nil && value == "" && out.code != 0 {
		err = fmt.Errorf("%s exited with %d (%s): correct it", scripts[name], out.code, out.lastWords(p.secrets))
	}
	p.secrets = append(p.secrets, value)
	return value, err
}

func (s shims) rewrite(input string) string {
	kept := slices.DeleteFunc(slices.Collect(strings.Lines(input)), func(line string) bool {
		key, _, _ := strings.Cut(line, "=")
		return slices.Contains(s.replaced, key)
	})
	return strings.Join(kept, "") + s.lines
}

func (s shims) remove() { _ = os.RemoveAll(s.dir) }
