package compat_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// value is a part of the chart's schema.
type value struct {
	Ref           string `json:"$ref"`
	Type          json.RawMessage
	Pattern       string
	Enum          []string
	Required      []string
	Minimum       float64
	Maximum       *float64
	MaxLength     *float64
	Const         *string
	Items         *value
	PropertyNames *value
	// AdditionalProperties is a schema, or false.
	AdditionalProperties json.RawMessage
	AnyOf                []value
	Properties           map[string]value
	Definitions          map[string]value
}

// chartSurface lists each value with what could refuse it, and the defaults that are single words.
func chartSurface(t *testing.T) []string {
	var schema value
	var defaults json.RawMessage
	readYAML(t, "../../deploy/chart/values.schema.json", &schema)
	readYAML(t, "../../deploy/chart/values.yaml", &defaults)
	return append(schema.lines("values", schema.Definitions), defaultLines("values", defaults)...)
}

func readYAML[T any](t *testing.T, path string, into *T) {
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(data, into))
}

func (v value) lines(path string, definitions map[string]value) []string {
	if name, ok := strings.CutPrefix(v.Ref, "#/definitions/"); ok {
		v = definitions[name]
	}
	line := fmt.Sprintf("%s %s matching %q requires %s from %v", path, v.Type, v.Pattern, slices.Sorted(slices.Values(v.Required)), v.Minimum)
	if v.Maximum != nil {
		line += fmt.Sprint(atLeast, *v.Maximum)
	}
	lines := []string{line}
	if v.Pattern != "" {
		lines = append(lines, fmt.Sprint(path, "'s length", atLeast, *cmp.Or(v.MaxLength, new(math.Inf(1)))))
	}
	if v.Const != nil {
		lines = append(lines, fmt.Sprintf("%s may be %q", path, *v.Const))
	}
	if v.PropertyNames != nil {
		lines = append(lines, v.PropertyNames.lines(path+"'s keys", definitions)...)
	}
	var others value
	if len(v.AdditionalProperties) == 0 && string(v.Type) == `"object"` || json.Unmarshal(v.AdditionalProperties, &others) == nil {
		lines = append(lines, others.lines(path+".*", definitions)...)
	}
	for _, word := range v.Enum {
		lines = append(lines, path+" may be "+word)
	}
	if v.Items != nil {
		lines = append(lines, v.Items.lines(path+"[]", definitions)...)
	}
	for _, form := range v.AnyOf {
		lines = append(lines, form.lines(path, definitions)...)
	}
	for name, property := range v.Properties {
		lines = append(lines, property.lines(path+"."+name, definitions)...)
	}
	return lines
}

func defaultLines(path string, raw json.RawMessage) (lines []string) {
	var fields map[string]json.RawMessage
	// Placement and resources may be tuned.
	if raw[0] == '[' || path == "values.resources" {
		return nil
	} else if json.Unmarshal(raw, &fields) != nil {
		return []string{fmt.Sprintf("%s is by default %s", path, raw)}
	}
	for name, field := range fields {
		lines = append(lines, defaultLines(path+"."+name, field)...)
	}
	return lines
}
