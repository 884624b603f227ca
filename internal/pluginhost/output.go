package pluginhost

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/nodefence/nodefence/internal/text"
)

const (
	// MaxLine is the longest line of a plugin's output that is shown. A longer one is dropped whole, since a cut could
	// leave half a secret that redaction would miss.
	MaxLine = 16 << 10
	// MaxLog is how much of one plugin's output is logged.
	MaxLog = 1 << 20
	// MaxText is the length of a message once cleaned.
	MaxText = 1024
)

// output gathers what a plugin prints.
type output struct {
	log func(string)
	raw io.Writer

	mu       sync.Mutex
	redactor text.Redactor
	logged   int
	last     string
	panicked bool
}

func (o *output) hide(secrets ...string) text.Redactor {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.redactor = o.redactor.With(secrets...)
	return o.redactor
}

func (o *output) line(s string) {
	s = text.Line(o.redactor.Apply(s), MaxText)
	if s == "" {
		return
	}
	// After a panic's first line comes only its stack.
	if !o.panicked {
		o.last, o.panicked = s, strings.HasPrefix(s, "panic:") || strings.HasPrefix(s, "fatal error:")
	}
	if o.log == nil || o.logged > MaxLog {
		return
	}
	if o.logged += len(s); o.logged > MaxLog {
		s = "(the plugin printed more than 1 MiB; the rest is dropped)"
	}
	o.log(s)
}

func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == "" {
		return ""
	}
	return "; it last printed: " + o.last
}

func (o *output) stream() io.Writer { return &lineWriter{to: o} }

func (o *output) readAll(r io.Reader) {
	lines := &lineWriter{to: o}
	_, _ = io.Copy(lines, r)
	if len(lines.pending) > 0 || lines.tooLong {
		_, _ = lines.Write([]byte("\n"))
	}
}

type lineWriter struct {
	to      *output
	pending []byte
	tooLong bool
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.to.mu.Lock()
	defer w.to.mu.Unlock()
	if w.to.raw != nil {
		_, _ = w.to.raw.Write(data)
	}
	for part := range bytes.Lines(data) {
		if w.tooLong = w.tooLong || len(w.pending)+len(part) > MaxLine; !w.tooLong {
			w.pending = append(w.pending, part...)
		}
		if part[len(part)-1] != '\n' {
			continue
		}
		if w.tooLong {
			w.to.line("(a line of more than 16 KiB was dropped)")
		} else {
			w.to.line(string(w.pending))
		}
		w.pending, w.tooLong = w.pending[:0], false
	}
	return len(data), nil
}
