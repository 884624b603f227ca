package expr

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"

	"github.com/nodefence/nodefence/internal/text"
)

var (
	undefinedField = regexp.MustCompile(`^undefined field '(.*)'`)
	undeclaredName = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	strayCharacter = regexp.MustCompile(`token recognition error at: '([^[:ascii:]])'$`)
)

// compileError keeps the first issue: the others tend to follow from it.
func compileError(issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := text.Line(first.Message, longestMessage)
	if m := undefinedField.FindStringSubmatch(message); m != nil {
		var fields []string
		for _, v := range Variables {
			fields = appendFields(fields, v.Type)
		}
		message += text.Suggest(m[1], fields)
	} else if m := undeclaredName.FindStringSubmatch(message); m != nil {
		message = m[0] + undeclaredFix(m[1])
	} else if m := strayCharacter.FindStringSubmatch(first.Message); m != nil {
		message = fmt.Sprintf("the character %+q may stand only inside quotes: if this was copied from a web page, type plain spaces and quotes", m[1])
	}
	where := ""
	if line := first.Location.Line(); line > 1 {
		where = fmt.Sprintf(" at line %d, column %d", line, first.Location.Column()+1)
	} else if line == 1 {
		where = fmt.Sprintf(" at column %d", first.Location.Column()+1)
	}
	return fmt.Errorf("the CEL does not compile%s: %s", where, message)
}

func undeclaredFix(name string) string {
	var names []string
	for _, v := range Variables {
		names = append(names, v.Name)
	}
	if near := text.Suggest(name, names); near != "" {
		return near
	}
	return " (put text in quotes; the variables are " + strings.Join(names, ", ") + ")"
}

func appendFields(names []string, t reflect.Type) []string {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			names = appendFields(append(names, f.Tag.Get("cel")), f.Type)
		}
	}
	return names
}

func evalError(err error) error {
	if c, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && c.Cause == interpreter.CostLimitExceeded {
		return fmt.Errorf("the expression went past the cost limit of %d: use fewer nested loops", MaxCost)
	}
	message := text.Line(err.Error(), longestMessage)
	if key, ok := strings.CutPrefix(message, "no such key: "); ok {
		return fmt.Errorf("%s (test for it first, with %q in ..., or use [?%[2]q] and orValue)", message, key)
	}
	return errors.New(message)
}

func notBool(got string) error {
	return fmt.Errorf("the expression gives %s, not true or false: compare it with something", got)
}

func notString(got string) error {
	return fmt.Errorf("the expression gives %s, not text: convert it, with string(), join() or orValue()", got)
}
