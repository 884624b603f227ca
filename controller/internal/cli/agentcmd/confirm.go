package agentcmd

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nodefence/nodefence/controller/internal/cli/console"
)

// confirm says what is about to happen to which device, and waits for a yes.
func (t *target) confirm(cmd *cobra.Command, what, device string) error {
	if t.yes {
		return nil
	}
	fmt.Fprintln(cmd.ErrOrStderr(), wrap("", "", what))
	if device != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), wrap("  ", "  ", device))
	}
	if in, ok := cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return console.Usagef("there is no terminal to ask on: add --yes to go ahead")
	}
	fmt.Fprint(cmd.ErrOrStderr(), "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed, so nothing was changed")
		}
		return nil
	}
}
