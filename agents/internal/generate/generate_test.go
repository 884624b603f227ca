package main

import (
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk"
)

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	t.Chdir("../../..")
	if err := run(false, true); err != nil {
		t.Error(err)
	}
}

func TestTablesReplaceOnlyWhatIsBetweenTheMarkers(t *testing.T) {
	specs := []sdk.Spec{{
		Name:    "pdu",
		Actions: []sdk.Action{{Name: "off", Effect: sdk.Stop, Proves: true, Help: "Cut."}},
		Params:  []sdk.Param{{Name: "key", Required: true, Secret: true, Aliases: []string{"token"}, Help: "A | B."}},
	}}
	const want = "before\n<!-- generated: pdu -->\n" +
		"| Action | Effect | Does |\n|---|---|---|\n| `off` | Stop, proves | Cut. |\n\n" +
		"| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n| `key` | string, secret | required | A \\| B. Also called `token`. |\n" +
		endMarker + "\nafter\n"
	if got, err := fillTables("before\n<!-- generated: pdu -->\nstale\n"+endMarker+"\nafter\n", specs); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
	for page, fix := range map[string]string{
		"<!-- generated: pdu -->\nprose\n":                               "add the line",
		"<!-- generated: pdu -->\n<!-- generated: pdu -->\n" + endMarker: "add the line",
		"<!-- generated: pud -->\n" + endMarker:                          "correct the name",
	} {
		if _, err := fillTables(page, specs); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("%q: got %v, want an error that says %q", page, err, fix)
		}
	}
}
