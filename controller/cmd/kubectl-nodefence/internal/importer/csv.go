package importer

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

func readCSV(j *job, files []file) (entries []*entry) {
	for _, f := range files {
		entries = append(entries, j.readSheet(f)...)
	}
	return entries
}

// rows reads a sheet's rows with their lines.
type rows struct {
	*csv.Reader
	lines [][]byte
}

func newRows(data []byte, delimiter rune) rows {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma, r.FieldsPerRecord = delimiter, -1
	return rows{r, bytes.Split(data, []byte("\n"))}
}

// next takes a quote in the middle of a cell as it stands. One that is never closed is an error, since it would swallow
// the rows after it.
func (r rows) next() (cells []string, line int, err error) {
	cells, err = r.Read()
	mistake, _ := errors.AsType[*csv.ParseError](err)
	switch {
	case err == nil:
		line, _ = r.FieldPos(0)
		return cells, line, nil
	case mistake == nil:
		return nil, 0, err
	case errors.Is(err, csv.ErrBareQuote) && mistake.StartLine == mistake.Line:
		lazy := csv.NewReader(bytes.NewReader(r.lines[mistake.Line-1]))
		lazy.Comma, lazy.LazyQuotes = r.Comma, true
		if cells, err = lazy.Read(); err == nil {
			return cells, mistake.Line, nil
		}
	}
	return nil, mistake.StartLine, fmt.Errorf(`a cell starts with a quote and does not end with one, so all up to line %d is left out: `+
		`put quotes around the cell, and write each quote in it as ""`, min(mistake.Line, len(r.lines)))
}

// findHeader tries each delimiter on the first rows. The header is the row that names the most columns of ours.
func findHeader(data []byte) (best header, rest rows) {
	const mostTitleRows = 50
	var delimiter rune
	for _, candidate := range ",;\t|" {
		r := newRows(data, candidate)
		for range mostTitleRows {
			cells, line, _ := r.next()
			if h := readHeader(cells, line); h.has(columnNode) && len(h.roles) > 1 {
				if len(h.roles) > len(best.roles) {
					best, delimiter = h, candidate
				}
				if h.has(columnAddress) {
					break
				}
			}
		}
	}
	if delimiter != 0 {
		rest = newRows(data, delimiter)
	}
	return best, rest
}

func (j *job) readSheet(f file) (entries []*entry) {
	if !bytes.Contains(f.data, []byte("\n")) {
		f.data = bytes.ReplaceAll(f.data, []byte("\r"), []byte("\n")) // Excel for Mac
	}
	errorsBefore := j.errors
	h, r := findHeader(f.data)
	if h.line == 0 {
		j.fail(place{File: f.name}, "no row is a header with a column for the node: put one above the nodes, such as node,address,username,password")
		return nil
	} else if h.tie != "" {
		j.fail(place{File: f.name, Line: h.line}, "%s", h.tie)
		return nil
	}
	for {
		cells, line, err := r.next()
		at := place{File: f.name, Line: line}
		switch filled := lists.Only(lists.Map(cells, trim), func(cell string) bool { return cell != "" }); {
		case errors.Is(err, io.EOF):
			if len(entries) == 0 && j.errors == errorsBefore {
				j.fail(place{File: f.name, Line: h.line}, "there is no node under the header: add a row for each")
			}
			return entries
		case line <= h.line:
		case err != nil:
			j.fail(at, "%v", err)
		case len(filled) == 0 || slices.Equal(lists.Map(cells, trim), h.titles):
		case h.yieldsTo(cells):
			j.warn(at, "the row is taken for the header of the rows below it")
			if h = readHeader(cells, line); h.tie != "" {
				j.fail(at, "%s; the rows from here on are left out", h.tie)
				return entries
			}
		case strings.HasPrefix(trim(cells[0]), "#") && (len(filled) == 1 || h.roles[columnNode] == 0):
			j.warn(at, "the row starts with #, and is taken for a comment")
		case len(filled) == 1 && len(validation.IsDNS1123Subdomain(nodeName(filled[0]))) > 0:
			j.warn(at, "the row has one cell, and is taken for a heading")
		case h.cell(cells, columnNode) == "":
			j.fail(at, "the row is left out, since it names no node: fill in %s", text.Quote(h.titles[h.roles[columnNode]]))
		default:
			e := j.readRow(h, cells, at)
			// The reader drops the carriage return of a line's end even within a cell.
			if i, ok := h.roles[columnPassword]; ok && i < len(cells) && strings.Contains(cells[i], "\n") && bytes.HasSuffix(r.lines[line-1], []byte("\r")) {
				e.levels[0][0].refuse("its password holds a line break, whose bytes a sheet does not keep: take that out, or write this node's Secret by hand")
			}
			entries = append(entries, e)
		}
	}
}

// trim also removes what web pages and joined files leave behind, and the quotes of a cell that was padded before them.
func trim(cell string) string {
	trimmed := strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	if len(trimmed) > 1 && trimmed[0] != cell[0] && trimmed[0] == '"' && strings.HasSuffix(trimmed, `"`) {
		return trimmed[1 : len(trimmed)-1]
	}
	return trimmed
}

func (j *job) readRow(h header, cells []string, at place) *entry {
	d := &device{at: at, agentName: strings.ToLower(h.cell(cells, columnAgent)), action: strings.ToLower(h.cell(cells, columnAction))}
	e := &entry{at: at, node: h.cell(cells, columnNode), levels: [][]*device{{d}}}
	// A delimiter in a password moves the rest of it into the next column, even if the surplus cell is then empty.
	shifted := func(cell string) bool {
		return trim(cell) != "" || h.has(columnPassword) && h.roles[columnPassword]+1 < len(h.titles) && trim(cells[h.roles[columnPassword]+1]) != ""
	}
	if slices.ContainsFunc(cells[min(len(cells), len(h.titles)):], shifted) {
		d.refuse(fmt.Sprintf("the row has %d cells, and the header %d: put quotes around a cell that holds the delimiter, or remove a delimiter at the row's end", len(cells), len(h.titles)))
		return e
	}
	address := h.cell(cells, columnAddress)
	if d.agentName == "ipmi" || d.agentName == "" && speaksIPMI(parseAddress(address).Scheme) {
		d.agentName = ipmiAgent
	}
	if d.agentName = cmp.Or(d.agentName, "redfish"); !j.lookUp(d) {
		return e
	}
	if d.agent.Name == ipmiAgent {
		d.setText("lanplus", "true")
	}
	j.setAddress(d, address)
	for i, cell := range cells[:min(len(cells), len(h.titles))] {
		if trim(cell) != "" && !h.steers(i) {
			j.setCell(d, h, i, cell)
		}
	}
	if slices.ContainsFunc(d.values, func(v value) bool { return !utf8.ValidString(v.text) }) {
		d.refuse("a cell is not UTF-8, so its letters cannot be told: save the sheet as CSV UTF-8")
	}
	j.setPort(d, wholeNumber(h.cell(cells, columnPort)), h.portMayBeOutlet())
	return e
}

func (j *job) setAddress(d *device, address string) {
	i := slices.IndexFunc(addressParams, d.has)
	u := parseAddress(address)
	switch {
	case address == "":
	case i < 0:
		j.warn(d.at, "%s takes no address, so that cell is ignored", d.agent.Name)
	case d.has("ipport") && u.Host != "" && u.User == nil && u.Path+u.RawQuery == "" && (u.Scheme == "" || speaksIPMI(u.Scheme) && d.has("lanplus")):
		d.setText(addressParams[i], u.Hostname())
		d.setText("ipport", u.Port())
	default:
		d.setText(addressParams[i], address)
	}
}

// setPort reads a column called port, which is a PDU's outlet and a BMC's network port.
func (j *job) setPort(d *device, port string, mayBeOutlet bool) {
	switch u := d.url(); {
	case port == "":
	case mayBeOutlet && d.has("plug") && !d.has("port_as_ip"):
		d.setText("plug", port)
	case cmp.Or(u.Port(), d.get("ipport"), port) != port:
		d.refuse("the address and the column of the port disagree: remove one")
	case d.has("ipport"):
		d.setText("ipport", port)
	case u.Port() == "" && u.Host != "":
		u.Host += ":" + port
		j.setAddress(d, strings.TrimPrefix(u.String(), "//"))
	}
}

var formatted = regexp.MustCompile(`^\d+(\.0+|(\.\d+)?E\+0\d)$`)

// wholeNumber undoes what a cell's format makes of 4, such as 4.0 or 4E+00.
func wholeNumber(cell string) string {
	if n, err := strconv.ParseFloat(cell, 64); err == nil && formatted.MatchString(cell) {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return cell
}

// mangled matches what a spreadsheet makes of a password that it takes for a number or a formula.
var mangled = regexp.MustCompile(`^(\d[.,]\d+E\+\d+|#(NAME\?|VALUE!|REF!|N/A|ERROR!))$`)

func (j *job) setCell(d *device, h header, column int, cell string) {
	headerAt, title := place{File: d.at.File, Line: h.line}, text.Quote(h.titles[column])
	p, known := d.agent.Spec.Param(h.params[column])
	switch {
	case h.titles[column] == "":
		j.warn(headerAt, "column %d has no header, and is ignored", column+1)
	case h.params[column] == "":
		j.warn(headerAt, "the column %s is ignored, since another says the same more clearly", title)
	case !known:
		names := lists.Map(d.agent.Spec.Params, func(p sdk.Param) string { return p.Name })
		j.warn(headerAt, "the column %s is ignored, since %s has no such parameter%s", title, d.agent.Name, text.Suggest(h.params[column], names))
	case p.Name == "plug" || p.Type == sdk.Int:
		d.setText(p.Name, wholeNumber(trim(cell)))
	case !p.Secret:
		d.setText(p.Name, trim(cell))
	default:
		if d.setText(p.Name, cell); cell != trim(cell) {
			j.warn(d.at, "the %s starts or ends with white space, which is kept: remove it if it is only padding", p.Name)
		} else if mangled.MatchString(cell) {
			j.warn(d.at, "the %s looks as if the spreadsheet took it for a number or a formula: format the column as text, and type it again", p.Name)
		}
	}
}
