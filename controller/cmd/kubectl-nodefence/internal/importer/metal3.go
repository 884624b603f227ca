package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
)

var redfishSchemes = []string{"redfish", "redfish-virtualmedia", "redfish-uefihttp", "idrac-redfish", "idrac-virtualmedia", "ilo5-redfish", "ilo5-virtualmedia"}

type bareMetalHost struct {
	Metadata struct{ UID string }
	Spec     struct {
		BMC struct {
			Address         string
			CredentialsName string `yaml:"credentialsName"`
			Insecure        bool   `yaml:"disableCertificateVerification"`
		}
		DisablePowerOff bool      `yaml:"disablePowerOff"`
		ConsumerRef     reference `yaml:"consumerRef"`
	}
	Status struct{ Hardware struct{ Hostname string } }
}

type machine struct {
	Spec struct {
		InfrastructureRef reference `yaml:"infrastructureRef"`
	}
	Status struct {
		NodeRef reference `yaml:"nodeRef"`
	}
}

func readMetal3(j *job, files []file) (entries []*entry) {
	o := j.readObjects(files, "BareMetalHost")
	links := j.linksToNodes(o)
	for _, object := range o.byKind["BareMetalHost"] {
		var host bareMetalHost
		if !j.decode(object, &host) {
			continue
		}
		d := &device{at: object.Locate("spec.bmc.address")}
		e := &entry{at: object.Position, node: object.Name, levels: [][]*device{{d}}}
		j.readBMC(d, host)
		if name := host.Spec.BMC.CredentialsName; name == "" {
			d.refuse("it has no spec.bmc.credentialsName: name the Secret of its login")
		} else if login := o.secret(d, object.Namespace, name); login == nil {
			d.lacking = "the Secret " + name
		} else {
			for _, key := range []string{"username", "password"} {
				d.set(value{key, strings.TrimSpace(login[key]), true})
			}
		}
		j.holdOff(e, object)
		j.findNode(e, object, host, links)
		entries = append(entries, e)
	}
	if len(entries) == 0 && j.errors == 0 {
		j.fail(place{}, "the files have no BareMetalHost: give what kubectl get baremetalhosts,secrets -o yaml prints")
	}
	return entries
}

// holdOff gives an entry the step without which Metal3 would switch its host back on.
func (j *job) holdOff(e *entry, object manifest.Foreign) {
	host, named := agentparams.ParseHost(object.Namespace + "/" + object.Name)
	if !named {
		j.warn(e.at, "the host has no valid namespace and name, so nothing keeps Metal3 from switching it back on: give what kubectl get prints")
		return
	}
	e.hold = &device{at: e.at, agentName: "metal3", values: []value{{key: "host", text: host.String()}}}
	j.lookUp(e.hold)
	j.warn(e.at, "the step metal3 needs rights on the hosts: add %s to the chart's metal3.namespaces or, if they are in another cluster, "+
		"put its kubeconfig in the Secret secret-fence-method-metal3; see docs/agents/metal3.md", host.Namespace)
}

func (j *job) readBMC(d *device, host bareMetalHost) {
	bmc := host.Spec.BMC
	u := parseAddress(strings.TrimSpace(bmc.Address))
	driver, transport, _ := strings.Cut(u.Scheme, "+")
	switch {
	case host.Spec.DisablePowerOff:
		d.refuse("it has disablePowerOff, and a fence must switch it off")
	case bmc.Address == "":
		d.refuse("it has no spec.bmc.address: give it one, or protect its node by another device")
	case u.Host == "" || u.User != nil:
		d.refuse("spec.bmc.address is not a BMC's address: write one such as redfish://bmc1/redfish/v1/Systems/1, without a login")
	case u.Scheme == "" || speaksIPMI(u.Scheme):
		d.agentName = ipmiAgent
		d.setText("ip", u.Hostname())
		d.setText("ipport", u.Port())
		d.setText("lanplus", "true")
		d.setText("privlvl", strings.ToLower(u.Query().Get("privilegelevel")))
	case slices.Contains(redfishSchemes, driver) && slices.Contains([]string{"", "http", "https"}, transport):
		d.agentName = "redfish"
		d.setText("address", cmp.Or(transport, "https")+"://"+u.Host)
		if system := strings.TrimSuffix(u.Path, "/"); !slices.Contains([]string{"", "/redfish/v1", "/redfish/v1/Systems"}, system) {
			d.setText("system", system)
		}
		if bmc.Insecure || transport == "http" {
			d.setText("insecure", "true")
			j.warn(d.at, "the host checks no certificate, so its method has insecure=true: remove that, and pin the certificate with check --certificates")
		}
	default:
		d.refuse("its driver " + text.Quote(u.Scheme) + " is neither Redfish nor IPMI: if the BMC speaks one of those, write that address")
	}
	if d.flaw == "" {
		j.lookUp(d)
	}
}

// linksToNodes finds a Node's name by each thing that may tie it to a host.
func (j *job) linksToNodes(o objects) map[reference]string {
	links := map[reference]string{}
	for _, object := range o.byKind["Machine"] {
		if m := (machine{}); j.decode(object, &m) && m.Status.NodeRef.Name != "" {
			links[reference{"Machine", object.Namespace, object.Name}] = m.Status.NodeRef.Name
			links[reference{m.Spec.InfrastructureRef.Kind, object.Namespace, m.Spec.InfrastructureRef.Name}] = m.Status.NodeRef.Name
		}
	}
	if j.cluster == nil {
		return links
	}
	for name, n := range j.cluster.nodes {
		if namespace, machine, ok := strings.Cut(n.Annotations["machine.openshift.io/machine"], "/"); ok {
			links[reference{"Machine", namespace, machine}] = name
		}
		if uid := n.Labels["metal3.io/uuid"]; uid != "" {
			links[reference{Kind: "UID", Name: uid}] = name
		}
		switch host := hostIn(n.Spec.ProviderID); len(host) {
		case 1:
			links[reference{Kind: "UID", Name: host[0]}] = name
		case 2, 3:
			links[reference{"BareMetalHost", host[0], host[1]}] = name
		}
	}
	return links
}

// hostIn splits Cluster API's or OpenShift's providerID into a namespace, a host and more, or an old one into a UID.
func hostIn(providerID string) []string {
	if scheme, rest, _ := strings.Cut(providerID, "://"); scheme == "metal3" || scheme == "baremetalhost" {
		return strings.Split(strings.TrimPrefix(rest, "/"), "/")
	}
	return nil
}

// findNode makes the policy a dry run where only a name ties the host to a Node.
func (j *job) findNode(e *entry, object manifest.Foreign, host bareMetalHost, links map[reference]string) {
	consumer := host.Spec.ConsumerRef
	consumer.Namespace = cmp.Or(consumer.Namespace, object.Namespace)
	if node := cmp.Or(links[reference{object.Kind, object.Namespace, object.Name}], links[reference{Kind: "UID", Name: host.Metadata.UID}], links[consumer]); node != "" {
		e.node = node
		return
	}
	e.scope.dryRun = true
	if j.cluster == nil {
		j.warn(e.at, "the host's name is taken for its Node's, which it need not be, so its policy is a dry run: import with the cluster, or add the Machines to the files")
		return
	}
	for _, name := range []string{host.Status.Hardware.Hostname, object.Name} {
		if found := j.cluster.find(nodeName(name)); name != "" && len(found) == 1 && hostIn(j.cluster.nodes[found[0]].Spec.ProviderID) == nil {
			e.node = found[0]
			j.warn(e.at, "only a name ties the host to a Node, so its policy is a dry run: remove dryRun once check says that its identity matches")
			return
		}
	}
	j.leaveOut(e, "no Node of this cluster runs on the host: import with the workload cluster's kubeconfig, or pass --no-cluster")
}
