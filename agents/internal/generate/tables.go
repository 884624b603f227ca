package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// A page asks for an agent's tables with "<!-- generated: NAME -->", followed by the line endMarker.
const endMarker = "<!-- end generated -->"

var startMarker = regexp.MustCompile(`(?m)^<!-- generated: (\S+) -->\n`)

func fillTables(page string, specs []sdk.Spec) (string, error) {
	at := startMarker.FindStringSubmatchIndex(page)
	if at == nil {
		return page, nil
	}
	name := page[at[2]:at[3]]
	i := slices.IndexFunc(specs, func(s sdk.Spec) bool { return s.Name == name })
	if i < 0 {
		return "", fmt.Errorf("it asks for the tables of %q: correct the name, or add that agent to agents/internal/builtin", name)
	}
	old, rest, closed := strings.Cut(page[at[1]:], endMarker)
	if !closed || startMarker.MatchString(old) {
		return "", fmt.Errorf("the tables of %s do not end: add the line %s", name, endMarker)
	}
	rest, err := fillTables(rest, specs)
	return page[:at[1]] + actionTable(specs[i]) + paramTable(specs[i]) + endMarker + rest, err
}

func actionTable(spec sdk.Spec) string {
	table := row("Action", "Effect", "Does") + "|---|---|---|\n"
	for _, a := range spec.Actions {
		effect := string(a.Effect)
		if a.Proves {
			effect += ", proves"
		}
		table += row(code(a.Name), effect, a.Help)
	}
	return table
}

func paramTable(spec sdk.Spec) string {
	if len(spec.Params) == 0 {
		return "\nIt takes no parameters.\n"
	}
	table := "\n" + row("Parameter", "Type", "Default", "Meaning") + "|---|---|---|---|\n"
	for _, p := range spec.Params {
		kind, fallback, help := string(cmp.Or(p.Type, sdk.String)), code(p.Default), p.Help
		if p.Choices != nil {
			kind = code(p.Choices...)
		}
		if p.Secret {
			kind += ", secret"
		}
		if p.Required && p.Default == "" {
			fallback = "required"
		}
		if p.Aliases != nil {
			help += " Also called " + code(p.Aliases...) + "."
		}
		table += row(code(p.Name), kind, fallback, help)
	}
	return table
}

func code(words ...string) string {
	if joined := strings.Join(words, "`, `"); joined != "" {
		return "`" + joined + "`"
	}
	return ""
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
