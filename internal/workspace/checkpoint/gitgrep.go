package checkpoint

import (
	"context"
	"slices"
	"strings"

	"retake/internal/secrets/redact"
)

// Committed returns those of some one-line texts that the last commit has below dir,
// outside its secret files. It runs no program that the repository's config
// names. If git fails, there are none.
func Committed(ctx context.Context, dir string, texts []string) (found []string) {
	tree, ok := findTop(dir)
	if !ok {
		return nil
	}
	own, _, _ := findGit(tree)
	// Standard input keeps what may be secrets out of the list of processes.
	out, _ := repo{top: tree, dir: own}.git(ctx, []byte(strings.Join(texts, "\n")+"\n"),
		"grep", "--no-color", "--no-recurse-submodules", "--no-textconv", "-FIzo", "-f", "-", "HEAD", "--", ":(literal)"+dir)
	for line := range strings.SplitSeq(out, "\n") {
		fields := strings.Split(strings.TrimPrefix(line, "HEAD:"), "\x00") // the path, any numbers, the match
		text := fields[len(fields)-1]
		if slices.Contains(texts, text) && !slices.Contains(found, text) && !redact.SecretFile(fields[0]) {
			found = append(found, text)
		}
	}
	return found
}
