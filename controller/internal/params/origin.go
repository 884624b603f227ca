package params

import (
	"fmt"
	"strings"

	"github.com/nodefence/nodefence/controller/internal/properties"
	"github.com/nodefence/nodefence/internal/text"
)

// Layer is a kind of place that a parameter comes from.
type Layer string

// The layers, from the weakest to the strongest.
const (
	FromParams    Layer = "params"
	FromConfigMap Layer = "ConfigMap"
	FromCEL       Layer = "paramsFrom"
	FromSecret    Layer = "Secret"
)

// Origin is where a parameter was written.
type Origin struct {
	Layer Layer
	// Object is the ConfigMap's or the Secret's name.
	Object string
	Line   int
	Key    string
}

func (o Origin) String() string {
	where := strings.TrimSpace(string(o.Layer) + " " + o.Object)
	if o.Line > 0 {
		where += fmt.Sprintf(", line %d", o.Line)
	}
	if o.Key != "" {
		where += ", " + text.Line(o.Key, properties.MaxKey)
	}
	return where
}

// Value is the value that won.
type Value struct {
	Text string
	Origin
	// Shown is Text without its secrets.
	Shown string
	// Pending says that Text is CEL source, whose result is not known yet.
	Pending bool
}

// Fault is a mistake in a layer. It never holds a value.
type Fault struct {
	Origin
	Message string
}
