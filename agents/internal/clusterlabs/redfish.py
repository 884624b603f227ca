# Runs fence_redfish, but stops it where it would take the last of a BMC's several systems for the node.
import runpy, sys

sys.argv = sys.argv[1:]
main = runpy.run_path(sys.argv[0])["main"]
get = main.__globals__["send_get_request"]


def get_one_system(*args):
    response = get(*args)
    if len(response.get("data", {}).get("Members", [])) > 1:
        sys.exit("Failed: this BMC has several systems: set systems_uri to the node's, or use the agent redfish")
    return response


main.__globals__["send_get_request"] = get_one_system
main()
