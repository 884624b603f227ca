# Runs fence_aws, which reads the parameters and logs in, but replaces what it then does. Its own code calls a
# hibernated instance off, fails on one that is stopping or terminated, waits for the guest to shut down, and before
# every command asks the metadata service about its own instance, without whose answer it sends no stop.
import logging, os, runpy, sys

import boto3
from botocore.config import Config


def skip_shutdown(params, **_):
    params["body"]["SkipOsShutdown"] = "true"  # Debian's botocore is older than this flag


def has_store(ec2, instance):
    if "NODEFENCE_ASK_STORE" not in os.environ or instance["State"]["Name"] not in ("pending", "running"):
        return False
    return ec2.describe_instance_types(InstanceTypes=[instance["InstanceType"]])["InstanceTypes"][0]["InstanceStorageSupported"]


def act(connection, options, *_, **__):
    ec2, ids = connection.meta.client, [options["--plug"]]
    try:
        if options["--action"] == "off":
            ec2.meta.events.register("before-call.ec2.StopInstances", skip_shutdown)
            ec2.stop_instances(InstanceIds=ids, Force=True)
        elif options["--action"] == "on":
            ec2.start_instances(InstanceIds=ids)
        else:
            for reservation in ec2.describe_instances(InstanceIds=ids)["Reservations"]:
                for i in reservation["Instances"]:
                    print("Instance:", i["InstanceId"], i["State"]["Name"], i.get("StateReason", {}).get("Code") or "-",
                          i.get("HibernationOptions", {}).get("Configured", False), has_store(ec2, i))
    except Exception as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def connect(*args, resource=boto3.resource, **kwargs):
    # A retry of botocore's own could send a command after the permit has ended.
    kwargs["config"] = Config(connect_timeout=10, read_timeout=20, retries={"max_attempts": 0})
    return resource(*args, endpoint_url=os.environ.get("AWS_ENDPOINT_URL") or None, **kwargs)


boto3.resource = connect
logging.FileHandler = lambda *_: logging.NullHandler()  # with verbose it writes to /var/log, which is read-only
sys.argv = sys.argv[1:]
main = runpy.run_path(sys.argv[0])["main"]
if "fence_action" not in main.__code__.co_names:
    sys.exit("this version of fence_aws is not one that nodefence knows: use nodefence's ClusterLabs image")
main.__globals__["fence_action"] = act
main()
