package sdk

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
