package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/internal/text"
)

// A stonith is one of Pacemaker's fence devices, which may serve many nodes.
type stonith struct {
	device
	// targets gives the ports that the host map has for each node that the device names.
	targets map[string][]string
	// portParam is the parameter that gets the port, or "".
	portParam string
	used      bool
}

// readStonith returns nil for a resource of another class.
func (j *job) readStonith(p *pacemaker, primitive *element) *stonith {
	owners := []*element{primitive}
	if template := p.byID[primitive.attributes["template"]]; template != nil && template.name == "template" {
		owners = append(owners, template)
	}
	kind := owners[len(owners)-1].attributes
	if kind["class"] != "stonith" {
		return nil
	}
	s := &stonith{device: device{at: primitive.at, label: primitive.attributes["id"], agentName: kind["type"]}, targets: map[string][]string{}}
	set := p.pairsOf("instance_attributes", owners...)
	if j.lookUp(&s.device); set.unknown {
		s.refuse("its parameters depend on a rule, or on an id-ref that is not in the file: write them out")
	}
	for parent := primitive.parent; parent != nil; parent = parent.parent {
		owners = append(owners, parent)
	}
	if strings.EqualFold(p.pairsOf("meta_attributes", owners...).values["target-role"], "stopped") {
		s.refuse("it is disabled: enable it, or remove it from the file")
	}
	s.readTargets(p, set.values)
	if s.action = strings.ToLower(cmp.Or(set.values["pcmk_reboot_action"], set.values["action"])); s.action == "" || s.action == actionReboot {
		s.action = p.action
	}
	if off := strings.ToLower(set.values["pcmk_off_action"]); off != "" && off != actionOff && off != s.action {
		j.warn(s.at, "pcmk_off_action is not carried over: a fence always switches the machine off")
	}
	if s.agent != nil {
		j.readParams(s, set.values)
	}
	return s
}

// carriedOver are the attributes that are Pacemaker's own, and have been read.
var carriedOver = []string{"pcmk_host_list", "pcmk_host_map", "pcmk_host_check", "pcmk_host_argument", "pcmk_reboot_action", "pcmk_off_action", "action"}

func (j *job) readParams(s *stonith, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch v := (value{key: name, text: values[name]}); {
		case slices.Contains(carriedOver, name):
		case strings.HasPrefix(name, "pcmk_") || slices.Contains([]string{"delay", "priority", "provides", "stonith-timeout"}, name):
			j.warn(s.at, "%s is not carried over: it steers Pacemaker, and nodefence's defaults apply", name)
		case v.text == "lrm://":
			p, _ := s.agent.Spec.Param(name)
			s.lacking, s.supply = "the "+name+" that Pacemaker keeps outside the CIB", append(s.supply, cmp.Or(p.Name, name))
		case !s.setForeign(v):
			j.warn(s.at, "%s is not carried over, since %s has no such parameter", text.Quote(name), s.agent.Name)
		}
	}
	switch argument := values["pcmk_host_argument"]; {
	case argument == "none":
	case argument != "" && argument != "port" && argument != "plug":
		param, _ := s.agent.Spec.Param(argument)
		s.portParam = param.Name
	case s.has("plug") && s.usesPlug():
		s.portParam = "plug"
	}
}

var (
	mapEntry = regexp.MustCompile(`(?:\\.|[^;\s\\])+`)
	mapPair  = regexp.MustCompile(`^([^:=]+)[:=](.+)$`)
	escaped  = regexp.MustCompile(`\\(.)`)
	// commaPair is a second pair after a comma, which Pacemaker would take for one more outlet.
	commaPair = regexp.MustCompile(`,([^,]*[:=]|$)`)
)

func (s *stonith) readTargets(p *pacemaker, values map[string]string) {
	for _, written := range mapEntry.FindAllString(values["pcmk_host_map"], -1) {
		pair := mapPair.FindStringSubmatch(written)
		if pair == nil || commaPair.MatchString(pair[2]) || s.targets[strings.ToLower(pair[1])] != nil {
			s.refuse("pcmk_host_map cannot be read at " + text.Quote(written) + ": name each node once, as in node1:1;node2:2,3")
		}
		if pair != nil {
			s.targets[strings.ToLower(pair[1])] = strings.Split(escaped.ReplaceAllString(pair[2], "$1"), ",")
		}
	}
	listed := words(strings.ToLower(values["pcmk_host_list"]))
	if values["pcmk_host_check"] == "none" && len(listed)+len(s.targets) == 0 {
		listed = slices.Collect(maps.Keys(p.members))
	}
	for _, name := range listed {
		if s.targets[name] == nil {
			s.targets[name] = []string{}
		}
	}
}

// devicesOf returns a device for each of the node's outlets. A level may name a stonith that names no node.
func (p *pacemaker) devicesOf(s *stonith, node string) (devices []*device) {
	s.used = true
	ports, named := s.targets[node]
	if fixed := s.get(s.portParam); fixed != "" {
		ports = strings.Split(fixed, ",")
	} else if len(ports) == 0 || s.portParam == "" {
		ports = []string{p.spelling(node)}
	}
	for _, port := range ports {
		d := new(s.device)
		if d.values = slices.Clone(d.values); s.portParam != "" {
			d.setText(s.portParam, strings.TrimSpace(port))
		}
		if !named && len(s.targets) > 0 {
			d.refuse("a level names it, but its pcmk_host_list and pcmk_host_map do not name the node: add the node there")
		}
		devices = append(devices, d)
	}
	return devices
}

func (s *stonith) whyUnused() string {
	if len(s.targets) == 0 {
		return "Pacemaker asks it at run time which nodes it fences, so the file does not say: add pcmk_host_list or pcmk_host_map"
	}
	return "each of its nodes has fencing levels, and none names it"
}
