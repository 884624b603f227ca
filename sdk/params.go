package sdk

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nodefence/nodefence/internal/text"
)

// Params holds checked parameter values. It prints with its secrets hidden. A getter returns the default, or else the
// zero value, for a parameter that was not given.
type Params struct {
	// A function, so that no verb of fmt can reach the values through an enclosing struct.
	lookup func(name string) (value string, given bool)
	shown  []string
}

// Bind checks values against the description. An empty value counts as not given. Its errors are [Fatal].
func (s Spec) Bind(values map[string]string) (Params, error) {
	given := map[string]string{}
	var errs, shown []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		p, ok := s.Param(key)
		if !ok {
			errs = append(errs, fmt.Sprintf("%s has no parameter %q%s", s.Name, key, text.Suggest(key, s.paramNames())))
			continue
		}
		if values[key] == "" {
			continue
		}
		if err := p.Check(values[key]); err != nil {
			errs = append(errs, fmt.Sprintf("parameter %q: %v", key, err))
		}
		value, _ := p.choice(values[key])
		if earlier, twice := given[p.Name]; twice {
			if earlier != value {
				errs = append(errs, fmt.Sprintf("parameter %q is given under two names with different values: keep one", p.Name))
			}
			continue
		}
		given[p.Name] = value
		if p.Secret {
			shown = append(shown, p.Name+"="+text.Redacted)
		} else {
			shown = append(shown, p.Name+"="+strconv.Quote(given[p.Name]))
		}
	}
	for _, p := range s.Params {
		if p.Required && p.Default == "" && given[p.Name] == "" {
			errs = append(errs, fmt.Sprintf("%s needs the parameter %q", s.Name, p.Name))
		}
	}
	if errs != nil {
		return Params{}, Fatal(errors.New(strings.Join(errs, "; ")))
	}
	return Params{shown: shown, lookup: func(name string) (string, bool) {
		p, _ := s.Param(name)
		if value, ok := given[p.Name]; ok {
			return value, true
		}
		return p.Default, false
	}}, nil
}

func (s Spec) paramNames() []string {
	names := make([]string, len(s.Params))
	for i, p := range s.Params {
		names[i] = p.Name
	}
	return names
}

func (p Params) get(name string) (string, bool) {
	if p.lookup == nil {
		return "", false
	}
	return p.lookup(name)
}

// Has reports whether the config gave the parameter, as opposed to leaving it to its default.
func (p Params) Has(name string) bool {
	_, given := p.get(name)
	return given
}

// String returns a parameter's text.
func (p Params) String(name string) string {
	value, _ := p.get(name)
	return value
}

// Bool returns a Bool parameter.
func (p Params) Bool(name string) bool {
	value, _ := text.ParseBool(p.String(name))
	return value
}

// Int returns an Int parameter.
func (p Params) Int(name string) int {
	value, _ := strconv.Atoi(strings.TrimSpace(p.String(name)))
	return value
}

// Duration returns a Duration parameter.
func (p Params) Duration(name string) time.Duration {
	value, _ := text.ParseDuration(p.String(name))
	return value
}

// List returns a List parameter.
func (p Params) List(name string) []string {
	return strings.FieldsFunc(p.String(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Format prints the given parameters, with secrets hidden, whatever the verb.
func (p Params) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "{%s}", strings.Join(p.shown, " "))
}
