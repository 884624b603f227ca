package command

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// verbatim puts somebody else's text in a code span, where it can make no link, image, tag or mention.
func verbatim(s string) string {
	if s == "" {
		return ""
	}
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if ticks != "`" {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// A pipe ends a cell even inside a code span. A backslash before it is doubled, or it would undo the pipe's own.
var pipes = regexp.MustCompile(`(\\*)\|`)

func table(w io.Writer, header []string, rows [][]string) {
	fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(lists.Map(row, func(cell string) string { return pipes.ReplaceAllString(cell, `$1$1\|`) }), " | "))
	}
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateTime)
}

var reportTitles = map[api.FenceType]string{api.TypeFence: "Fence", api.TypeRepair: "Repair", api.TypeDryRun: "Dry run", api.TypeCheck: "Check"}

func (r Report) writeMarkdown(w io.Writer) {
	fmt.Fprintf(w, "# %s of %s, %s\n\n", reportTitles[r.Type], r.Node, r.CreatedAt.Format(time.DateOnly))
	r.writeFacts(w)
	if len(r.Timeline) > 0 {
		fmt.Fprint(w, "\n## Timeline\n\n")
		table(w, []string{"Time (UTC)", "After", "Took", "What"}, lists.Map(r.Timeline, func(e incident.Entry) []string {
			took := ""
			if !e.Until.IsZero() {
				took = console.Duration(e.Until.Sub(e.At))
			}
			e.Step, e.Message = verbatim(e.Step), verbatim(e.Message)
			return []string{stamp(e.At), "+" + console.Duration(e.At.Sub(r.Timeline[0].At)), took, e.Words()}
		}))
	}
	if r.Type == api.TypeFence {
		r.writeProofs(w)
		r.writePods(w)
	}
	fmt.Fprint(w, "\n## People\n\n")
	if len(r.People) == 0 {
		fmt.Fprintln(w, "Nobody confirmed, approved, retried or cancelled it.")
		return
	}
	table(w, []string{"Time (UTC)", "Who", "Did", "Reason"}, lists.Map(r.People, func(p Person) []string {
		return []string{stamp(p.At), cmp.Or(verbatim(p.By), "not recorded"), strings.TrimSpace(strings.ToLower(string(p.Verb)) + " " + verbatim(p.Step)), verbatim(p.Reason)}
	}))
}

func (r Report) writeFacts(w io.Writer) {
	fact := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "- **%s:** %s\n", name, value)
		}
	}
	fact("NodeFence", verbatim(r.Name))
	fact("Plan", verbatim(r.Plan))
	fact("Cause", strings.TrimSpace(map[bool]string{true: "a trigger, ", false: "a request "}[r.Triggered]+verbatim(r.Cause)))
	switch {
	case r.Type == api.TypeCheck || r.Type == api.TypeDryRun:
		fact("Power", "nothing was switched, and nothing else was changed")
	case r.wasReset:
		fact("Power", "its watchdog reset the machine, unless that had stopped already")
	case r.SwitchedOff:
		fact("Power", "nodefence switched the machine off")
	case r.tried:
		fact("Power", "nodefence tried to stop the machine, and did not see that work")
	default:
		fact("Power", "nodefence did not switch the machine off")
	}
	if r.Outcome == "" {
		fact("Still under way", verbatim(r.State()))
	} else {
		fact("Outcome", fmt.Sprintf("%s, %s after the fence was posted", r.Outcome, console.Duration(r.EndedAt.Sub(r.CreatedAt))))
	}
	fact("Last message", verbatim(r.Message))
}

func (r Report) writeProofs(w io.Writer) {
	fmt.Fprint(w, "\n## Proof\n\n")
	if len(r.Proofs) == 0 {
		fmt.Fprintln(w, "No release was permitted, so there is none on record.")
		return
	}
	table(w, []string{"Time (UTC)", "Kind", "By", "Machine's identity", "Said"}, lists.Map(r.Proofs, func(p ReportedProof) []string {
		return []string{stamp(p.At), string(p.Kind), verbatim(p.By), map[bool]string{true: "verified", false: "not verified"}[p.Verified], verbatim(p.Message)}
	}))
}

func (r Report) writePods(w io.Writer) {
	fmt.Fprint(w, "\n## Pods\n\n")
	switch {
	case len(r.Pods) > 0:
		if r.Released {
			fmt.Fprintf(w, "Each counts as down from %s UTC until its replacement was Ready. Finished pods and those of DaemonSets are left out.\n\n", stamp(r.DownSince))
		}
		table(w, []string{"Pod", "Owner", "Replaced by", "On", "Down for"}, lists.Map(r.Pods, func(p ReportedPod) []string {
			return []string{verbatim(p.Namespace + "/" + p.Name), verbatim(p.Owner), verbatim(p.Replacement), verbatim(p.MovedTo), p.downFor()}
		}))
		if more := r.ReleasedPods - len(r.Pods); more > 0 {
			fmt.Fprintf(w, "\nThe record has no room to name the other %s.\n", text.Count(more, "pod"))
		}
	case r.Workloads != "":
		fmt.Fprintf(w, "The record names no pods, only their owners: %s\n", verbatim(r.Workloads))
	case r.Released:
		fmt.Fprintln(w, "The release found no pod to move.")
	default:
		fmt.Fprintln(w, "None was released.")
	}
	if r.Staying != "" {
		fmt.Fprintf(w, "\nThese did not move: %s\n", verbatim(r.Staying))
	}
}

func (p ReportedPod) downFor() string {
	switch {
	case p.DownSeconds != nil:
		return console.Duration(time.Duration(*p.DownSeconds) * time.Second)
	case p.Owner == "":
		return "for good: it has no owner"
	}
	return "not seen Ready again"
}
