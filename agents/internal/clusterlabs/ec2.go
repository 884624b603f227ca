package clusterlabs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

const fenceAWS = "fence_aws"

var endpointParam = sdk.Param{Name: "endpoint_url", Help: "The URL of EC2's API, if it is not the region's public one."}

var eraseParam = sdk.Param{Name: "erase_instance_store", Type: sdk.Bool, Help: "Stop an instance that has local disks too, which erases them."}

var errTerminated = errors.New("the instance is terminated, so there is nothing to start")

// awsEnv keeps boto3 from the metadata service, whose login is that of the Job's node, unless it is left no other.
func awsEnv(req sdk.Request) (env []string) {
	params := req.Params
	if req.Action == power.ActionOff && !params.Bool(eraseParam.Name) {
		env = append(env, "NODEFENCE_ASK_STORE=true")
	}
	if params.Has(endpointParam.Name) {
		env = append(env, "AWS_ENDPOINT_URL="+params.String(endpointParam.Name))
	}
	if params.Has(endpointParam.Name) || params.Has("access_key") {
		env = append(env, "AWS_EC2_METADATA_DISABLED=true")
	}
	return env
}

// An instance is fence_aws under ec2.py, which reports EC2's own state and does not wait for a command.
type instance struct {
	*program
	terminated bool
}

func (i *instance) Read(ctx context.Context) (power.Reading, error) {
	out, err := i.call(ctx, power.ActionStatus)
	if err != nil {
		return power.Reading{}, err
	}
	var id, state, reason string
	var canHibernate, hasStore bool
	_, err = fmt.Sscanf(out.stdout, "Instance: %s %s %s %t %t", &id, &state, &reason, &canHibernate, &hasStore)
	if plug := i.req.Params.String("plug"); err != nil || id != plug || strings.Count(out.stdout, "\n") != 1 {
		return power.Reading{}, fmt.Errorf("EC2 does not list the instance %q, which is no proof: check plug, region and the key's account", plug)
	}
	if hasStore {
		return power.Reading{}, sdk.Fatal(fmt.Errorf("%s has local disks, which a stop would erase: set %s=true if their data has copies elsewhere", id, eraseParam.Name))
	}
	i.last, i.terminated = power.Reading{State: ec2State(state, reason, canHibernate), Text: id + " reads " + state}, state == "terminated"
	if i.last.State == power.Suspended {
		i.last.Text += ", but may be hibernated, and would then carry on where it was"
	}
	return i.last, nil
}

func ec2State(state, reason string, canHibernate bool) power.State {
	switch state {
	case "pending", "running":
		return power.On
	case "stopping", "shutting-down":
		return power.Stopping
	case "terminated":
		return power.Off
	case "stopped":
		// A hibernation that the guest or Spot began has the reason of a plain stop by them.
		if strings.Contains(reason, "Hibernate") || canHibernate && reason != "Client.UserInitiatedShutdown" {
			return power.Suspended
		}
		return power.Off
	}
	return power.Unknown
}

func (i *instance) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	action := power.ActionOff
	switch {
	case on && i.terminated:
		return errTerminated
	case on && i.last.State == power.Suspended:
		return fmt.Errorf("%s: start it yourself if its pods were not released, or else terminate it", i.last.Text)
	case on:
		action = power.ActionOn
	case i.last.State == power.Suspended:
		return fmt.Errorf("no proof: %s, and no stop changes that: terminate it", i.last.Text)
	}
	if err := i.waitOutDelay(ctx, on); err != nil {
		return err
	}
	if err := proceed(ctx); err != nil {
		return err
	}
	_, err := i.call(ctx, action)
	return err
}

func (i *instance) call(ctx context.Context, action string) (output, error) {
	out, err := i.run(ctx, action)
	if err == nil && out.code != 0 {
		err = out.failure(i.name, action, i.secrets)
	}
	return out, err
}
