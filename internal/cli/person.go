package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
)

func (e *env) authorFlag(command *cobra.Command) {
	command.Flags().StringVar(&e.author, "author", "", "sign with this `NAME` (default: git's user.name)")
}

// person returns the name under which the user demonstrates and reviews.
func (e *env) person(ctx context.Context) string {
	if name := strings.TrimSpace(e.author); name != "" {
		return name
	}
	name, _ := exec.CommandContext(ctx, "git", "-C", e.setup.Workspace, "config", "user.name").Output() // git or the setting may be missing
	return cmp.Or(strings.TrimSpace(string(name)), os.Getenv("USER"), "anonymous")
}
