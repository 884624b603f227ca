package importer

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/internal/text"
)

// objects are the Kubernetes objects of all the files.
type objects struct {
	byKind map[string][]manifest.Foreign
	byName map[objectName]manifest.Foreign
}

type objectName struct{ kind, namespace, name string }

// readObjects passes over other kinds, but not one that misspells one of these.
func (j *job) readObjects(files []file, kinds ...string) objects {
	o := objects{map[string][]manifest.Foreign{}, map[objectName]manifest.Foreign{}}
	for _, f := range files {
		found, err := manifest.ParseForeign(f.name, f.data)
		if err != nil {
			j.fail(err.Position, "%s", err.Message)
		}
		for _, object := range found {
			if near := text.Nearest(object.Kind, kinds); near != "" && near != object.Kind {
				j.fail(object.Locate("kind"), "the object is left out, since there is no kind %s: write %s", text.Quote(object.Kind), near)
				continue
			} else if near != "" && object.Name == "" {
				j.fail(object.Position, "the %s is left out, since it has no metadata.name: add one", object.Kind)
				continue
			}
			o.byKind[object.Kind] = append(o.byKind[object.Kind], object)
			o.byName[objectName{object.Kind, object.Namespace, object.Name}] = object
			// A file that is applied with -n names no namespace.
			o.byName[objectName{object.Kind, anyNamespace, object.Name}] = object
		}
	}
	return o
}

const anyNamespace = "*"

// find never takes another namespace's object for one that names its own.
func (o objects) find(kind, namespace, name string) (manifest.Foreign, bool) {
	object, ok := o.byName[objectName{kind, namespace, name}]
	if !ok && namespace == "" {
		object, ok = o.byName[objectName{kind, anyNamespace, name}]
	} else if !ok {
		object, ok = o.byName[objectName{kind, "", name}]
	}
	return object, ok
}

func (j *job) decode(object manifest.Foreign, into any) bool {
	err := object.Decode(into)
	if err != nil {
		j.fail(err.Position, "the %s %s is left out: %s", object.Kind, object.Name, err.Message)
	}
	return err == nil
}

// secret returns a Secret's keys, or nil if the files lack it. It gives the device a flaw if the Secret cannot be read.
func (o objects) secret(d *device, namespace, name string) map[string]string {
	object, ok := o.find("Secret", namespace, name)
	if !ok {
		return nil
	}
	var s struct {
		Data       map[string]string `yaml:"data"`
		StringData map[string]string `yaml:"stringData"`
	}
	if err := object.Decode(&s); err != nil {
		d.refuse("at " + err.Position.String() + ", " + err.Message)
	}
	keys := map[string]string{}
	for key, encoded := range s.Data {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if keys[key] = string(decoded); err != nil {
			d.refuse("the data of the Secret at " + object.String() + " is not base64: put plain text under stringData")
		}
	}
	maps.Copy(keys, s.StringData)
	return keys
}

type reference struct{ Kind, Namespace, Name string }
