package importer

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// edited is a sample with one thing changed.
func edited(t *testing.T, name, old, replacement string) string {
	t.Helper()
	text := sample(t, name)
	if !strings.Contains(text, old) {
		t.Fatalf("%s has no %q", name, old)
	}
	return strings.Replace(text, old, replacement, 1)
}

func TestMetal3(t *testing.T) {
	t.Parallel()
	const (
		hold    = "metal3 metal3 host=metal3/host-"
		redfish = "power redfish address=https://192.0.2.1 insecure=true password=hunter2 system=/redfish/v1/Systems/System.Embedded.1 username=admin"
		ipmi    = "power fence_ipmilan ip=192.0.2.2 ipport=6230 lanplus=true password=hunter2 privlvl=operator username=admin"
	)
	o, hosts := options{from: "metal3"}, sample(t, "metal3.yaml")
	run(t, o, nil, hosts).says(false, "<stdin>:1: warning: the host's name is taken for its Node's", "add metal3 to the chart's metal3.namespaces").
		plans(newNode("host-0"), "dry run", hold+"0", redfish).plans(newNode("node2"), hold+"1", ipmi)

	byProvider, namesake := newNode("node1"), newNode("host-0")
	byProvider.Spec.ProviderID = "metal3://metal3/host-0/workers-def"
	for _, n := range []corev1.Node{byProvider, newNode("node1", "metal3.io/uuid=6d1f0c52-0000-4000-8000-000000000000")} {
		run(t, o, newClusterView([]corev1.Node{n, namesake, newNode("node2")}), hosts).says(false).plans(n, hold+"0", redfish).plans(namesake)
	}
	run(t, o, newClusterView([]corev1.Node{namesake, newNode("node2")}), hosts).says(false, "only a name ties").plans(namesake, "dry run", hold+"0", redfish)
	namesake.Spec.ProviderID = "metal3://metal3/host-7/workers-def"
	run(t, o, newClusterView([]corev1.Node{namesake, newNode("node2")}), hosts).says(true, "no Node of this cluster runs on the host").plans(namesake)

	for _, c := range [][3]string{
		{"idrac-virtualmedia://", "idrac://", `its driver "idrac" is neither`},
		{"kind: BareMetalHost", "kind: BaremetalHost", "<stdin>:2: error: the object is left out"},
		{"  name: host-0\n", "", "it has no metadata.name"},
		{"online: true", "disablePowerOff: true", "it has disablePowerOff"},
		{"credentialsName: login", "credentialsName: other", "the Secret other is not in these files"},
		{"namespace: metal3", "namespace: elsewhere", "the Secret login is not in these files"},
		{"online: true", "disablePowerOff: [hunter2]", "<stdin>:8: error: the BareMetalHost host-0 is left out"},
	} {
		run(t, o, nil, edited(t, "metal3.yaml", c[0], c[1])).says(true, c[2]).plans(newNode("host-0")).plans(newNode("node2"), hold+"1", ipmi)
	}
	run(t, options{from: "metal3", noSecrets: true}, nil, edited(t, "metal3.yaml", "kind: Secret", "kind: SealedSecret")).
		says(false, "secret-fence-method-power-node2: password, username (see the Secret login,")
}

func TestMedik8s(t *testing.T) {
	t.Parallel()
	const worker, vm = "node-role.kubernetes.io/worker", "fence_vmware_rest off ip=vcenter.example.com password=hunter2-shared plug="
	o := options{from: "medik8s"}
	run(t, o, nil, sample(t, "medik8s.yaml")).
		says(false, "retrycount (3) is not carried over", "(Ready=False for 120s) are not carried over", "minHealthy (51%)", "SelfNodeRemediationTemplate watchdog is not carried over").
		plans(newNode("node2", worker), "power fence_ipmilan ip=192.0.2.1 ipport=6232 lanplus=true password=hunter2-own username=fencer", "fallback "+vm+"k8s-node2 username=fencer").
		plans(newNode("node1")).
		plans(newNode("vm1", "pool=virtual"), "dry run", "virtualpower "+vm+`"k8s-" + node.name username=fencer`)

	nodes := []corev1.Node{newNode("node1"), newNode("node2", worker), newNode("node3", worker)}
	run(t, o, newClusterView(nodes), sample(t, "medik8s.yaml")).says(false, "workers does not select node1").
		plans(nodes[0]).plans(nodes[2], "power "+vm+"k8s-node3 username=fencer")

	for _, c := range [][3]string{
		{`node2: "6232"`, `node2: "6231"`, "have the same device (192.0.2.1:6231)"},
		{`--lanplus: ""`, `--username: root`, "--username is both in the template and in a Secret"},
		{`--lanplus: ""`, `-P: ""`, `the short flag "-P"`},
		{"name: node2-login", "name: other", "the Secret node2-login is not in these files"},
		{"k8s-{{.NodeName}}", "k8s-1", "it would switch the same machine for every node"},
		{`"k8s-{{.NodeName}}"`, `'{{printf "%.4s" .NodeName}}'`, "only for a known node"},
		{`--plug: "k8s-{{.NodeName}}"`, `--plug: vm1` + "\n        --filter: '{{.NodeName}}'", "the same machine for every node"},
		{"name: bmc}", "name: gone}", "no NodeHealthCheck here names it"},
	} {
		run(t, o, nil, edited(t, "medik8s.yaml", c[0], c[1])).says(true, c[2])
	}
}

func TestPacemaker(t *testing.T) {
	t.Parallel()
	const ipmi, pdu = "power fence_ipmilan ip=192.0.2.1 lanplus=1 password=hunter2&é username=fencer", " fence_apc_snmp community=hunter2-snmp ip=pdu-"
	o, node1, node2 := options{from: "pacemaker"}, newNode("node1"), newNode("node2")
	with := func(old, replacement string) result { return run(t, o, nil, edited(t, "cib.xml", old, replacement)) }
	both := []string{ipmi, "fallback" + pdu + "a.example.com plug=1", "fallback2" + pdu + "b.example.com plug=1"}
	run(t, o, nil, sample(t, "cib.xml")).says(false, "<stdin>:9: warning: pcmk_delay_base is not carried over").plans(node1, both...).
		plans(node2, "isolation fence_ifmib off ip=san.example.com plug=7", "power"+pdu+"a.example.com plug=2", "power2"+pdu+"a.example.com plug=3")

	// One feed of two must never stand for the level.
	with(`id="pdu-b" class="stonith" type="fence_apc_snmp"`, `id="pdu-b" class="stonith" type="external/rackpdu"`).
		says(true, "Linux-HA plugin", "pdu-a is left out for node1: another device of its level is left out").plans(node1, ipmi)
	with(`node1:1;node2=2,3`, `node1:1;node2=2,1`).says(true, "have the same device").plans(node1, ipmi).plans(node2)
	with(`devices="pdu-a,pdu-b"/>`, `devices="pdu-a"/><fencing-level id="l9" target="node1" index="9" devices="pdu-b"/>`).
		says(true, "pdu-b is left out for node1: it is on a third level").plans(node1, both[:2]...)
	with(`type="fence_ipmilan"`, `type="fence_sbd"`).says(true, "SBD needs").plans(node1, "power"+pdu+"a.example.com plug=1", "power2"+pdu+"b.example.com plug=1")
	with(`<crm_config/>`, `<crm_config><cluster_property_set><nvpair name="fencing-enabled" value="false"/><nvpair name="stonith-action" value="off"/></cluster_property_set></crm_config>`).
		says(false).plans(node1, "dry run", strings.Replace(ipmi, " ip=", " off ip=", 1), strings.Replace(both[1], " comm", " off comm", 1), strings.Replace(both[2], " comm", " off comm", 1))

	for _, c := range [][3]string{
		{`node1:1;node2=2,3`, `node1:1,node2:2`, "pcmk_host_map cannot be read"},
		{`hunter2&amp;é`, `lrm://`, "the passwd that Pacemaker keeps outside the CIB"},
		{`hunter2&amp;é`, `&hunter2;`, "<stdin>:13: error: this is not well-formed XML"},
		{`<nvpair id="i1-ip"`, `<rule id="r"/><nvpair id="i1-ip"`, "depend on a rule"},
		{`<group id="pdus">`, `<group id="pdus"><meta_attributes><nvpair name="target-role" value="Stopped"/></meta_attributes>`, "it is disabled"},
		{`class="ocf" provider="heartbeat" type="IPaddr2"`, `class="stonith" type="fence_virsh"`, "vip is left out: Pacemaker asks it at run time"},
		{`devices="san,pdu-a"`, `devices="san"`, "isolation alone is no proof"},
		{`devices="san,pdu-a"`, `devices="san,pdu-b"`, "do not name the node"},
		{`devices="san,pdu-a"`, `devices="san,pdu-c"`, "the CIB has no such device"},
		{`<fencing-level id="l3"`, `<fencing-level target-pattern="2" index="1" devices="pdu-a"/><fencing-level id="l3"`, "both match it"},
	} {
		with(c[0], c[1]).says(true, c[2])
	}
	run(t, o, nil, strings.ReplaceAll(sample(t, "cib.xml"), "fencing-level", "gone")).says(true, "node1 is left out: several devices have a plug for it").plans(node1)

	outlet := func(id, action string) string {
		return `<primitive id="` + id + `" class="stonith" type="fence_apc_snmp"><instance_attributes><nvpair name="ip" value="pdu"/><nvpair name="port" value="4"/>` +
			`<nvpair name="pcmk_host_map" value="node1:9"/><nvpair name="pcmk_reboot_action" value="` + action + `"/></instance_attributes></primitive>`
	}
	run(t, o, nil, "<cib>"+outlet("down", "off")+outlet("up", "on")+`<fencing-level target="node1" index="1" devices="down,up"/></cib>`).
		says(false).plans(node1, "power fence_apc_snmp ip=pdu plug=4")
}

func TestPoolsWithLikeNamesGetMethodsOfTheirOwn(t *testing.T) {
	t.Parallel()
	const long = "nodehealthcheck-baremetal-workers-rack"
	for _, names := range [][2]string{{long + "1", long + "2"}, {"a-b", "ab"}} {
		if wordOf(names[0]) == wordOf(names[1]) {
			t.Errorf("%s are both %s", names, wordOf(names[0]))
		}
	}
}
