package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nodefence/nodefence/internal/text"
)

const (
	usualWidth, leastWidth, mostWidth = 80, 40, 120
	labelWidth                        = 12
	longestText                       = 8192
	// longestList has room for the name of every node.
	longestList = 4 << 20
)

// Page writes text for people. Whatever it is given is wrapped, and cannot steer the terminal.
type Page struct {
	Style
	w     io.Writer
	width int
	ink   func(string) string
}

// NewPage fits the terminal, or 80 columns if there is none.
func NewPage(w io.Writer) Page {
	p := Page{Style: StyleOf(w), w: w, width: usualWidth}
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			p.width = min(max(width, leastWidth), mostWidth)
		}
	}
	return p
}

// In returns the page writing in one of its Style's colours.
func (p Page) In(ink func(string) string) Page {
	p.ink = ink
	return p
}

// To returns the same page writing elsewhere.
func (p Page) To(w io.Writer) Page {
	p.w = w
	return p
}

// Textf writes a paragraph.
func (p Page) Textf(format string, a ...any) { p.Hang("", fmt.Sprintf(format, a...)) }

// Fieldf writes a labelled value. An empty label continues the field above.
func (p Page) Fieldf(label, format string, a ...any) { p.Hang(Label(label), fmt.Sprintf(format, a...)) }

// Label is a field's lead.
func Label(name string) string {
	if name != "" {
		name += ":"
	}
	return Pad(name, labelWidth)
}

// Warnf writes a warning.
func (p Page) Warnf(format string, a ...any) {
	p.In(p.Warn).Hang("warning: ", fmt.Sprintf(format, a...))
}

// Heading starts a section.
func (p Page) Heading(title string) {
	p.Blank()
	p.In(p.Bold).Hang("", title)
}

// Blank writes an empty line.
func (p Page) Blank() { fmt.Fprintln(p.w) }

// Command writes a line to be copied, so it is never broken.
func (p Page) Command(indent, line string) {
	fmt.Fprintln(p.w, indent+p.Bold(text.Line(line, longestList)))
}

// Hang writes lead, which the caller vouches for, and then the words, with later lines indented as far.
func (p Page) Hang(lead, words string) {
	taken := utf8.RuneCountInString(lead)
	if taken > p.width/2 && taken+utf8.RuneCountInString(words) > p.width {
		fmt.Fprintln(p.w, strings.TrimRight(lead, " "))
		lead, taken = Pad("", labelWidth), labelWidth
	}
	for _, line := range Fill(words, p.width-taken, p.width-taken) {
		if p.ink != nil {
			line = p.ink(line)
		}
		fmt.Fprintln(p.w, strings.TrimRight(lead+line, " "))
		lead = Pad("", taken)
	}
}

// Fill breaks words into lines: the first up to width, and the others up to laterWidth.
func Fill(words string, width, laterWidth int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text.Line(words, longestList)) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case utf8.RuneCountInString(*last+word) < width:
			*last += " " + word
		default:
			lines, width = append(lines, word), laterWidth
		}
	}
	return lines
}

// Clean makes text from the cluster safe to print, in any format.
func Clean[S ~string](s S) string { return text.Line(string(s), longestText) }

// Pad fills a column.
func Pad(s string, width int) string { return fmt.Sprintf("%-*s", width, s) }

// Duration writes a length of time with two or three figures, such as 0.4s, 42s, 3m5s or 2d4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large, small time.Duration, largeUnit, smallUnit string) string {
		if d%large < small {
			return fmt.Sprintf("%d%s", d/large, largeUnit)
		}
		return fmt.Sprintf("%d%s%d%s", d/large, largeUnit, d%large/small, smallUnit)
	}
	switch d = max(d, 0).Round(100 * time.Millisecond); {
	case d < 10*time.Second:
		return fmt.Sprintf("%gs", float64(d.Milliseconds())/1000)
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return two(time.Minute, time.Second, "m", "s")
	case d < day:
		return two(time.Hour, time.Minute, "h", "m")
	}
	return two(day, time.Hour, "d", "h")
}
