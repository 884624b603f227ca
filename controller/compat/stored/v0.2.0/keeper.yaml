apiVersion: internal.nodefence.io/v1alpha1
kind: Keeper
metadata:
  name: kept1
spec:
  arming:
    bootID: b01c0fe3-89e1-4eac-8dfa-08c45726132a
    device: lab_wdt
    grantMillis: 8000
    profile: standard
    resetMillis: 2000
    witnesses:
    - address: 127.0.0.1:46036
      key: CRkYalKqkxGdT8ybi77kdUSnzKhoRGt+wlK0a8FAkzM=
      name: nodefence-controller-1
      versions:
      - 1
    - address: 127.0.0.1:54275
      key: sdj2ovKsRmnNhCQl2TE64kEtNt2q98XxxmJDGsjITTw=
      name: nodefence-controller-2
      versions:
      - 1
    - address: 127.0.0.1:50072
      key: yE/LHEyCMOm+gvirmteRpxJsUr9yWxMQnLKu+4qisEA=
      name: nodefence-controller-3
      versions:
      - 1
  key: pUBnWY8YE62JFD/yrsojXqorP1lVHpD+dJq5mGkdSiM=
  state: Armed
  writes: 2
status:
  arm:
    profile: standard
  hearing: Heard
