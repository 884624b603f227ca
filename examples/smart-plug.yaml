# Machines on smart plugs, switched by a script. These are first-generation Shellys; for another make, change the URL.
# Set each plug to have no timer, and each machine to start when its power returns.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-plug, namespace: nodefence-system}
data:
  script: |
    #!/usr/bin/python3
    import os, sys, requests

    word, env = sys.argv[1], os.environ
    query = {"status": {}, "off": {"turn": "off"}, "on": {"turn": "on"}}[word]
    reply = requests.get(
        f"http://{env['FENCE_ADDRESS']}/relay/0", params=query, timeout=5,
        auth=(env["FENCE_USERNAME"].encode(), env["FENCE_PASSWORD"].encode()))
    if reply.status_code == 401:
        print("the plug answered 401", file=sys.stderr)
        sys.exit(77)  # a refused login, which is not tried again at once
    reply.raise_for_status()
    # Any other answer is an error, and so never "off".
    print({True: "on", False: "off"}[reply.json()["ison"]])
---
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-plug, namespace: nodefence-system}
stringData: {username: fencer, password: change-me}
---
# One of these for each node.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-plug-node1, namespace: nodefence-system}
data:
  method.properties: |
    address=plug1.example.com
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: smart-plug}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  trigger: {when: "!node.ready || lease.stale"}
  steps:
  - {name: power, agent: script, method: plug}
  - {name: release, agent: out-of-service}
