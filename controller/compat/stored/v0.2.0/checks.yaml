apiVersion: v1
data:
  kept1: '[{"plan":"fence-config-kept1","nodeUID":"9f2eb16b-c960-41c9-8a53-e873897bd1d2","revision":"uo96suh4iq3j","at":"2026-12-31T13:35:47.795024Z","logins":["49j157i3"],"boot":"6oaoqs","seenOn":["4pt724p8","o83tl8o9"]}]'
kind: ConfigMap
metadata:
  name: nodefence-checks-0
  namespace: nodefence-system
