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

// Param describes one parameter.
type Param struct {
	Name string `json:"name"`
	Help string `json:"help,omitempty"`
	// Type defaults to String.
	Type     Type   `json:"type,omitempty"`
	Default  string `json:"default,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Secret values are removed from every message, output and log.
	Secret bool `json:"secret,omitempty"`
	// Aliases are other names that configs may use.
	Aliases []string `json:"aliases,omitempty"`
	// Choices, when set, are the only values allowed, in any letter case.
	Choices []string `json:"choices,omitempty"`
}

// Type is the type of a parameter's value.
type Type string

const (
	// String is any text.
	String Type = "string"
	// Bool is true/false, yes/no, on/off or 1/0.
	Bool Type = "bool"
	// Int is a whole number.
	Int Type = "int"
	// Duration is a number of seconds, or a Go duration such as 1m30s.
	Duration Type = "duration"
	// List is words separated by commas or white space.
	List Type = "list"
)

// Check reports whether the value suits the parameter. The error never quotes the value.
func (p Param) Check(value string) error {
	var err error
	switch p.Type {
	case Bool:
		_, err = text.ParseBool(value)
	case Duration:
		_, err = text.ParseDuration(value)
	case Int:
		if _, bad := strconv.Atoi(strings.TrimSpace(value)); bad != nil {
			err = errors.New("write a whole number")
		}
	case String, List:
	}
	if _, ok := p.choice(value); err == nil && !ok {
		err = fmt.Errorf("write one of %s", strings.Join(p.Choices, ", "))
	}
	return err
}

// choice returns the value as Choices spells it.
func (p Param) choice(value string) (string, bool) {
	for _, c := range p.Choices {
		if strings.EqualFold(c, strings.TrimSpace(value)) {
			return c, true
		}
	}
	return value, len(p.Choices) == 0
}

func (p Param) validate(earlier Spec) error {
	_, twice := earlier.Param(p.Name)
	switch {
	case !validName.MatchString(strings.ToLower(p.Name)):
		return errors.New("use up to 63 letters, digits, - and _")
	case twice:
		return errors.New("listed twice")
	case !slices.Contains([]Type{"", String, Bool, Int, Duration, List}, p.Type):
		return errors.New("set Type to string, bool, int, duration or list")
	case p.Default != "" && p.Check(p.Default) != nil:
		return fmt.Errorf("the default is not valid: %w", p.Check(p.Default))
	}
	return nil
}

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
		given[p.Name], _ = p.choice(values[key])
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
