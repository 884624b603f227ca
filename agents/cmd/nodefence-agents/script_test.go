package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/powerstrip"
)

func startSmartPlug(t *testing.T, machine devices.Machine) (*plugin, *powerstrip.Strip) {
	strip, err := powerstrip.Start("", machine)
	must(t, err)
	t.Cleanup(strip.Close)
	access, err := lab.SmartPlugAccess(t.Context(), strip)
	must(t, err)
	return newPlugin(t, access.Agent, access.Params), strip
}

func shellScript(body string) string { return "script=#!/bin/sh\n" + body }

// startShell gives a script a folder that lasts, in $FENCE_OPTIONS.
func startShell(t *testing.T, body string) (p *plugin, dir string) {
	dir = t.TempDir()
	return newPlugin(t, "script", map[string]string{"options": dir}).set(shellScript(body)), dir
}

func contents(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func TestOnlyAClearOffFromAScriptIsProof(t *testing.T) {
	t.Parallel()
	p, _ := startShell(t, "")
	for _, body := range []string{"echo off", `printf ' OFF\r\n'`, "echo a warning >&2; printf off"} {
		p.set(shellScript(body)).check("off").reads(sdk.Stopped).verified(false)
	}
	for body, words := range map[string]string{
		":":                                "it said nothing",
		"echo off >&2":                     "neither on nor off",
		"echo offline":                     "(offline)",
		"echo not off":                     "(not off)",
		"echo on; echo off":                "(on; off)",
		"printf '%600000s\\n' x; echo off": "neither on nor off",
		"echo off; exit 2":                 "exited with 2",
		"echo off; kill -9 $$":             "ended by a signal",
	} {
		p.set(shellScript(body)).check("off").retried(words).expect(p.proceeds.Load() == 0, "no call of Proceed")
	}
	p.set(shellScript("echo off; sleep 600")).runOut("status", "did not finish in time").retried()
	p.set(shellScript(`[ "$1" = status ] || echo off`)).runOut("off", "no proof").retried().changed(true)
}

func TestAScriptGetsItsParametersAsData(t *testing.T) {
	t.Parallel()
	const odd = "-$(touch x) `y` 'z' \"; exit 1\n*"
	p, dir := startShell(t, `printf %s "$FENCE_PLUG" >"$FENCE_OPTIONS/plug"
echo "$# $1 $FENCE_NODE [${FENCE_TOKEN-unset}]" >"$FENCE_OPTIONS/rest"
pwd >"$FENCE_OPTIONS/folder"
tr '\0' ' ' </proc/$$/cmdline >"$FENCE_OPTIONS/argv"
echo "no login for $FENCE_PASSWORD" | tee key >&2
exit 77`)
	p.set("plug="+odd, "password="+devices.Password).run("off").fatal("was refused", "no login for [redacted]")
	same(t, "what the script saw", []string{contents(dir, "plug"), contents(dir, "rest"), contents(dir, "argv")},
		odd, "1 status node1 []\n", "/bin/sh ./script status ")
	if _, err := os.Stat(strings.TrimSpace(contents(dir, "folder"))); !os.IsNotExist(err) {
		t.Errorf("the script's folder outlived it: %v", err)
	}
}

func TestAScriptIsTextOrAProgram(t *testing.T) {
	t.Parallel()
	p, dir := startShell(t, "")
	p.set("script=\uFEFF#!/usr/bin/env sh\r\necho on\r\n").check("off").reads(sdk.Running)
	p.set("script=#!/bin/no-such-shell\necho off").check("off").fatal("/bin/no-such-shell", "set image")
	p.set("script=echo off").check("off").fatal("#!/bin/sh")
	p.set("script=").check("off").fatal("data key script")
	must(t, writeProgram(t, filepath.Join(dir, "a plug"), "#!/bin/sh\necho off"))
	p.set("program=" + filepath.Join(dir, "a plug")).check("off").reads(sdk.Stopped)
	p.set(shellScript("echo off")).check("off").fatal("keep one")
}

func TestTheSmartPlugExampleKnowsARefusedLogin(t *testing.T) {
	t.Parallel()
	p, _ := startSmartPlug(t, newMachine())
	p.set("password=wr\u0151ng").run("off").fatal("401", "correct the login")
}

const repairScript = `cd "$FENCE_OPTIONS"
case $1 in
check) while [ -e slow ]; do sleep 1; done; [ ! -e away ] || exit 1; [ -e module ] && echo ok || echo broken ;;
repair) echo loaded >>module ;;
*) echo off ;;
esac`

func TestARepairConforms(t *testing.T) {
	t.Parallel()
	p, dir := startShell(t, repairScript)
	while := func(name string) func(context.Context) (func(), error) {
		path := filepath.Join(dir, name)
		return func(context.Context) (func(), error) {
			return func() { _ = os.Remove(path) }, os.WriteFile(path, nil, 0o600)
		}
	}
	conformance.Test(t, conformance.Config{
		Command: p.command(), Env: []string{asProgram}, Name: p.agent, Params: p.set("token=" + devices.Password).params,
		Actions: []string{"repair"}, AllowChanges: true, Disconnect: while("away"), Stall: while("slow"),
		Snapshot: func(context.Context) (string, error) { return contents(dir, "module"), nil },
	})
}

func TestARepairProvesNothingAndMustShow(t *testing.T) {
	t.Parallel()
	p, _ := startShell(t, repairScript)
	p.check("repair").reads(sdk.Unknown).says("would repair node1")
	p.run("repair").reads(sdk.Unknown).changed(true)
	p.set(shellScript("echo off")).run("repair").retried("neither ok nor broken").changed(false)
	p.set(shellScript("echo broken")).run("repair").retried("still finds node1 broken").changed(true)
}
