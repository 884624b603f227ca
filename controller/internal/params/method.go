package params

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/internal/properties"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
)

// The data keys that hold a method's or a template's properties.
const (
	MethodDataKey   = "method.properties"
	TemplateDataKey = "template.properties"
)

// The keys of a method that steer nodefence.
const (
	KeyAgent       = "agent_name"
	KeyAction      = "action"
	KeyTemplate    = "template"
	KeyMustSucceed = "must_success"
	KeyWhen        = "when"
	KeyRetries     = "retries"
	KeyTimeout     = "step_timeout"
	KeyFallback    = "fallback"
	KeyApproval    = "approval"
	KeyPodTemplate = "pod_template"
	KeySecretName  = "secret_name"
)

const (
	paramPrefix    = "param."
	oldMustSucceed = "must_sucess" //nolint:misspell // as rootfs/node-fencing spelt it
	// fetchPassword is the script through which rootfs/node-fencing read its Secret.
	fetchPassword = "/usr/sbin/fetch_passwd"
)

// OwnKey is a key of a method that is not passed to the agent.
type OwnKey struct{ Name, Help string }

// OwnKeys are all such keys.
var OwnKeys = []OwnKey{
	{KeyAgent, "A built-in agent, a ClusterLabs `fence_*` agent or a FenceAgent."},
	{KeyAction, "`off`, `on`, `reboot`, `status`, or one of the agent's own."},
	{KeyTemplate, "A ConfigMap whose keys apply unless this one sets them."},
	{KeyMustSucceed, "`no` makes the step optional. The spelling `" + oldMustSucceed + "` works too."},
	{KeyWhen, "CEL. The step is skipped if it is false."},
	{KeyRetries, "Attempts after the first. Defaults to `giveup_retries`, or to 0 for an optional step."},
	{KeyTimeout, "The limit on one call of the agent. Defaults to the action's own."},
	{KeyFallback, "Methods to run if this one gives up. All of them must succeed."},
	{KeyApproval, "`yes` blocks the step until a person approves it."},
	{KeyPodTemplate, "The PodTemplate for this step's Jobs."},
	{KeySecretName, "One more Secret of parameters. It must exist, and wins over the others."},
	{"name", "Ignored."},
	{"node_name", "Ignored."},
	{"namespace", "Ignored."},
	{"script_path", "Ignored."},
}

// Method is one ConfigMap that holds a method or a template.
type Method struct {
	// Own are the entries that steer nodefence, under the names in OwnKeys.
	Own []properties.Entry
	// Params are the agent's parameters, as they were spelt.
	Params []properties.Entry
	// Script is the data key of that name.
	Script string
	// PasswordInSecret says that the method expects its Secret to hold the password.
	PasswordInSecret bool
	Errors           []properties.Error
}

// ParseMethod reads a ConfigMap's data. One without data is a method without keys.
func ParseMethod(data map[string]string) *Method {
	source, mistake := methodText(data)
	if mistake != "" {
		return &Method{Errors: []properties.Error{{Message: mistake}}}
	}
	entries, errs := properties.Parse(source)
	m := &Method{Script: data[agentparams.ScriptText]}
	for _, e := range entries {
		switch key := ownName(e.Key); {
		case strings.HasPrefix(key, paramPrefix):
			e.Key = e.Key[len(paramPrefix):]
			m.Params = append(m.Params, e)
		case (key == "password_script" || key == "passwd_script") && e.Value == fetchPassword:
			m.PasswordInSecret = true
		case !slices.ContainsFunc(OwnKeys, func(k OwnKey) bool { return k.Name == key }):
			m.Params = append(m.Params, e)
		case len(e.LaterKeys) > 0 && key != KeyWhen:
			errs = append(errs, properties.Error{Line: e.Line, Key: e.Key, Message: properties.SeveralPairs})
		default:
			m.Own = append(m.Own, e)
		}
	}
	m.Own, m.Errors = properties.Unique(m.Own, ownName)
	m.Errors = append(errs, m.Errors...)
	return m
}

func methodText(data map[string]string) (source, mistake string) {
	method, isMethod := data[MethodDataKey]
	template, isTemplate := data[TemplateDataKey]
	switch {
	case isMethod && isTemplate:
		return "", fmt.Sprintf("it has both %s and %s: keep one", MethodDataKey, TemplateDataKey)
	case len(data) == 1 && data[agentparams.ScriptText] != "":
	case !isMethod && !isTemplate && len(data) > 0:
		return "", fmt.Sprintf("it has the data key %q: put the key=value lines under %s (or, in a template, %s)",
			text.Cut(slices.Min(slices.Collect(maps.Keys(data))), 64), MethodDataKey, TemplateDataKey)
	}
	return method + template, ""
}

// isRetired knows the options that every networked ClusterLabs agent once took, and that most now ignore. Old configs
// have them, and must keep working.
func isRetired(agent, key string) bool {
	key = properties.Fold(bare(key))
	return isClusterLabs(agent) && (key == "inet4_only" || key == "inet6_only")
}

func ownName(key string) string {
	switch key = properties.Fold(key); key {
	case oldMustSucceed:
		return KeyMustSucceed
	case "__" + KeyAction: // the long option
		return KeyAction
	}
	return key
}

// Get finds one of the method's own keys.
func (m *Method) Get(key string) (properties.Entry, bool) {
	for _, e := range m.Own {
		if e.Key == key {
			return e, true
		}
	}
	return properties.Entry{}, false
}
