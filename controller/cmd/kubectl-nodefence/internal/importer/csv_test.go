package importer

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
)

const csvHeader = "node,address,username,password\n"

var fromCSV = options{from: "csv"}

func TestASheetGivesEachNodeItsDevice(t *testing.T) {
	t.Parallel()
	run(t, fromCSV, nil, sample(t, "nodes.csv")).says(false, `<stdin>:1: warning: the column "Rack" is ignored`, "Imported 5 devices into 3 FencePolicies").
		plans(newNode("node2"), `power redfish address=192.0.2.2:8443 password=hunter2,"b" #c username=fencer`).
		plans(newNode("node3"), "power fence_ipmilan ip=192.0.2.3 ipport=6230 lanplus=true password=hunter2-é username=ADMIN").
		plans(newNode("node5"), "power fence_apc ip=pdu1.example.com password=hunter2-d plug=5 username=apc").
		plans(newNode("node6"))
	run(t, options{from: "csv", dryRun: true}, nil, "node,address,port,user,pw,action,system\nnode1,bmc,8443,a #b,p,off,\nnode2,bmc,8443,u,p,,2").says(false).
		plans(newNode("node1"), "dry run", "power redfish off address=bmc:8443 password=p username=a #b")
}

func TestAFormattedNumberIsStillThatOutletOrPort(t *testing.T) {
	t.Parallel()
	run(t, fromCSV, nil, "node,address,agent,outlet,port\nnode1,pdu,fence_apc_snmp,4.0,1.61E+02\nnode2,pdu,fence_apc_snmp,1.10,").says(false).
		plans(newNode("node1"), "power fence_apc_snmp ip=pdu ipport=161 plug=4").plans(newNode("node2"), "power fence_apc_snmp ip=pdu plug=1.10")
}

func TestANetworkPortIsNeverTakenForAnOutlet(t *testing.T) {
	t.Parallel()
	for _, sheet := range []string{"node,address,agent,outlet,port\nnode1,pdu,fence_apc_snmp,,22", "node,address,agent,BMC port\nnode1,pdu,fence_apc_snmp,22"} {
		run(t, fromCSV, nil, sheet).says(true, "node1 is left out").plans(newNode("node1"))
	}
}

func TestNodesMayShareAPersonAndAWatchdogsProfile(t *testing.T) {
	t.Parallel()
	r := run(t, fromCSV, nil, "node,address,agent,profile\nnode1,,manual\nnode2,,manual\nnode3,,watchdog,fast\nnode4,,watchdog,fast").says(false, "Imported 4 devices")
	if p := r.inv.NewCompiler(expr.New()).ForNode(facts.NewNode(new(newNode("node4")), nil)).Plans[0]; p.Arm == nil || p.Arm.Profile != "fast" {
		t.Errorf("node4 is armed with %+v", p.Arm)
	}
}

func TestASheetIsReadAsItWasSaved(t *testing.T) {
	t.Parallel()
	const plain = csvHeader + "node1,bmc1,fencer,hunter2\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(plain))
	for name, sheet := range map[string]string{
		"semicolons":         "sep=;\n" + strings.ReplaceAll(plain, ",", ";"),
		"a byte-order mark":  "\ufeff" + plain,
		"UTF-16 and tabs":    utf16,
		"old Mac line ends":  strings.ReplaceAll(plain, "\n", "\r"),
		"titles and gaps":    "Servers, 19\" racks,,\n,,,\n\n" + csvHeader + ",,,\nRack 7,,,\nnode1,bmc1,fencer,hunter2\n# node2,bmc2,u,p\n" + csvHeader,
		"padding":            " node , address , username ,password\n NODE1\u00a0, \"bmc1\" ,\tfencer ,hunter2\n",
		"people's headers":   ",Name,Host Name,IP,iDRAC IP,Password,BMC User,BMC-Password\n,Database,node1,10.0.0.1,bmc1,hunter2-root,fencer,hunter2\n",
		"a code page, aside": "node,host,login,pass,notes\nnode1,bmc1,fencer,hunter2,B\xfcro 19\" rack\n",
		"two sheets joined":  csvHeader + "node2,bmc2,u,p\nHostname,BMC IP,Password,User\nnode1,bmc1,hunter2,fencer\n",
		"a trailing comma":   csvHeader + "node1,bmc1,fencer,hunter2,\n",
		"cells like titles":  "node,address,username,password,role,agent\nnode1,bmc1,fencer,hunter2,server,redfish\n",
		"a row twice":        plain + "node1,bmc1,fencer,hunter2\n",
	} {
		t.Run(name, func(t *testing.T) {
			run(t, fromCSV, nil, sheet).says(false).plans(newNode("node1"), "power redfish address=bmc1 password=hunter2 username=fencer")
		})
	}
}

func TestAPasswordIsKeptToTheByte(t *testing.T) {
	t.Parallel()
	for _, password := range []string{" hunter2 ", "007", "no", `"hunter2"`, "=hunter2;\t#", "hunter2\n", "hunter2\n---\nkind: x", "'\\\u00a0\x1b"} {
		run(t, fromCSV, nil, csvHeader+`node1,bmc1,u,"`+strings.ReplaceAll(password, `"`, `""`)+"\"\n").says(false).
			plans(newNode("node1"), "power redfish address=bmc1 password="+password+" username=u")
	}
	run(t, fromCSV, nil, csvHeader+"node1,bmc1,u, hunter2\nnode2,bmc2,u,1.23E+11").says(false, ":2: warning: the password starts or ends with white space", ":3: warning: the password looks")
}

func TestADoubtfulRowIsLeftOutAndNamed(t *testing.T) {
	t.Parallel()
	const header = "node,address,username,password,agent,plug\nwell,bmc9,u,p\n"
	for rows, want := range map[string]string{
		"node1,bmc1,u,p\nNode1,bmc2,u,p":                                      "<stdin>:4: error: node1 is left out: it is listed twice, here and at <stdin>:3",
		"node1,bmc1,u,p\nnode2,https://BMC1:443/,v,q":                         "<stdin>:4: error: node2, here, and node1, at <stdin>:3, have the same device (bmc1)",
		"node1,bmc1,u,p\nnode2,bmc1,u,p,ipmi,2":                               "have the same device",
		"node1,pdu,u,p,fence_apc,3\nnode2,pdu,u,p,fence_apc,03":               "have the same device",
		"node1,bmc1,u,p\nnode2,bmc1,u":                                        "have the same device",
		"node1,bmc1,u,\"p\r\nq\"":                                             "its password holds a line break",
		"node1,,u,p":                                                          "<stdin>:3: error: node1 is left out: it has no address",
		"node1,pdu,u,p,fence_apc":                                             "it has no plug",
		"node1,pdu,u,p,fence_apc,\"1,2\"":                                     "names several outlets",
		",bmc1,u,p":                                                           "names no node",
		"node1,bmc1,u,p,redfsh":                                               `did you mean "redfish"?`,
		"node1,bmc1,u,p,cordon":                                               "cannot read that a machine is off",
		"node1,https://u:hunter2@bmc1,u,p":                                    "take the login out of it",
		"node1,bmc1,u,p,hunter2,,":                                            "the row has 7 cells",
		"node1,bmc1,u,p,,,hunter2":                                            "the row has 7 cells",
		"node1,bmc1,u,\"hunter2\nnode2,bmc2,u,p":                              "<stdin>:3: error: a cell starts with a quote",
		"node1,bmc1,u,hunter2\xe4":                                            "not UTF-8",
		"\"node1\x1b[2J\",bmc1,u,p":                                           "no Node can have that name",
		"node1,bmc1 chassis power off,u,p,ipmi":                               "holds white space",
		strings.Repeat("n", 40) + "." + strings.Repeat("n", 40) + ",bmc1,u,p": "too long",
	} {
		run(t, fromCSV, nil, header+rows).says(true, want, "Imported 1 device ").plans(newNode("node1")).plans(newNode("node2"))
	}
	for sheet, want := range map[string]string{
		"":                                "no row is a header",
		"node1,bmc1,u,hunter2\n":          "no row is a header",
		csvHeader:                         "no node under the header",
		"node,BMC IP,iLO IP\nnode1,a,b\n": `the columns "BMC IP" and "iLO IP" may both be the address`,
		"PK\x03\x04":                      "save the sheet as CSV",
	} {
		run(t, fromCSV, nil, sheet).says(true, want, "Nothing was imported")
	}
}
