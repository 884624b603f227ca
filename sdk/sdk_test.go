package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

func valid() sdk.Spec {
	return sdk.Spec{
		Name: "strip", DefaultAction: "reboot",
		Params: []sdk.Param{
			{Name: "ip_addr", Required: true, Aliases: []string{"host"}},
			{Name: "password", Secret: true},
			{Name: "pin", Type: sdk.Int, Secret: true},
			{Name: "wait", Type: sdk.Duration, Default: "5"},
			{Name: "insecure", Type: sdk.Bool},
			{Name: "outlets", Type: sdk.List},
			{Name: "mode", Choices: []string{"Hard", "Soft"}},
		},
		Actions: []sdk.Action{{Name: "off", Effect: sdk.Stop, Proves: true}, {Name: "on", Effect: sdk.Restore}},
	}
}

func TestEachMistakeInADescriptionIsNamed(t *testing.T) {
	if err := valid().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*sdk.Spec){
		`name "Strip"`:                        func(s *sdk.Spec) { s.Name = "Strip" },
		"no actions":                          func(s *sdk.Spec) { s.Actions = nil },
		`default action "cycle"`:              func(s *sdk.Spec) { s.DefaultAction = "cycle" },
		`default action "reboot"`:             func(s *sdk.Spec) { s.Actions = s.Actions[:1] },
		`action "off": listed twice`:          func(s *sdk.Spec) { s.Actions[1].Name = "off" },
		`offer "off" and "on" instead`:        func(s *sdk.Spec) { s.Actions[1].Name = "reboot" },
		"set Effect":                          func(s *sdk.Spec) { s.Actions[0].Effect = "" },
		"only an Observe or a Stop":           func(s *sdk.Spec) { s.Actions[1].Proves = true },
		`its undo "absent"`:                   func(s *sdk.Spec) { s.Actions[0].Undo = "absent" },
		"ProvedBy belongs on a Release":       func(s *sdk.Spec) { s.Actions[1].ProvedBy = "off" },
		"the timeout is negative":             func(s *sdk.Spec) { s.Actions[0].Timeout = -1 },
		`parameter "IP-addr": listed twice`:   func(s *sdk.Spec) { s.Params[1].Name = "IP-addr" },
		`parameter "host": listed twice`:      func(s *sdk.Spec) { s.Params[1].Name = "host" },
		`parameter "a b": use up to 63`:       func(s *sdk.Spec) { s.Params[1].Name = "a b" },
		"set Type":                            func(s *sdk.Spec) { s.Params[1].Type = "float" },
		`"wait": the default is not valid: w`: func(s *sdk.Spec) { s.Params[3].Default = "soon" },
	} {
		spec := valid()
		spoil(&spec)
		if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParametersAreReadAsPeopleTypeThem(t *testing.T) {
	p, err := valid().Bind(map[string]string{
		"HOST": "pdu", "ip-addr": "pdu", "pin": " 42 ", "wait": "", "insecure": "Yes", "outlets": "1, 2\t3", "mode": "hard",
	})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(p.String("ip_addr"), p.Int("pin"), p.Duration("wait"), p.Has("wait"), p.Has("pin"), p.Bool("insecure"), p.List("outlets"), p.String("mode"))
	if want := "pdu 42 5s false true true [1 2 3] Hard\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABadParameterIsFatalAndItsValueIsNotQuoted(t *testing.T) {
	for want, values := range map[string]map[string]string{
		`strip needs the parameter "ip_addr"`:              {"host": ""},
		`no parameter "pasword" (did you mean "password"?`: {"host": "a", "pasword": "hunter2"},
		`parameter "pin": write a whole number`:            {"host": "a", "pin": "hunter2"},
		"write one of Hard, Soft":                          {"host": "a", "mode": "hunter2"},
		"under two names with different values":            {"host": "a", "ip_addr": "hunter2"},
	} {
		_, err := valid().Bind(values)
		if !sdk.IsFatal(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want a fatal %s", err, want)
		}
	}
}

func TestNoWayOfPrintingARequestShowsASecret(t *testing.T) {
	params, err := valid().Bind(map[string]string{"host": "pdu", "password": "hunter2"})
	if err != nil {
		t.Fatal(err)
	}
	req := sdk.Request{Params: params}
	inJSON, _ := json.Marshal(struct{ Params sdk.Params }{params})
	printed := string(inJSON)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		printed += fmt.Sprintf(verb+verb+verb, req, &req, struct{ hidden sdk.Request }{req})
	}
	if strings.Contains(printed, "hunter2") || !strings.Contains(printed, `{ip_addr="pdu" password=[redacted]}`) {
		t.Errorf("printed %s", printed)
	}
}

func TestProceedRefusesOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	req := sdk.Request{OnProceed: func(context.Context) error { return nil }}
	if err := req.Proceed(ctx); err != nil {
		t.Error(err)
	}
	cancel()
	if err := req.Proceed(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
