package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// recordedRefs are the refs that a checkpoint keeps.
var recordedRefs = [...]string{"refs/heads", "refs/tags"}

func isRecordedRef(name string) bool {
	return slices.ContainsFunc(recordedRefs[:], func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
}

// stashRefs is how the listing of refs names each stash, which git has only in a log.
const stashRefs = "refs/stash/"

func isStash(name string) bool { return strings.HasPrefix(name, stashRefs) }

// A refReader reads branches, tags and stashes. Git changes a ref by renaming a file, so
// the stamps of their folders tell when to read again.
type refReader struct {
	watched map[string]stamp
	commits map[string]string // by name
	hash    string            // of their listing
}

func (r *refReader) read(store Store, common string) error {
	now, packed := time.Now(), filepath.Join(common, "packed-refs")
	_, same := r.watched[packed]
	if same && r.unchanged(now) {
		return nil
	}
	next := refReader{watched: map[string]stamp{packed: stampAt(packed, now)}, commits: map[string]string{}}
	addRefs(next.commits, readWhole(packed), isRecordedRef)
	for _, dir := range recordedRefs {
		dir = filepath.Join(common, dir)
		next.watched[dir] = stampAt(dir, now)
		_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				next.watched[path] = stampAt(path, now)
			} else if name, id := path[len(common)+1:], firstLine(path); isRef(name) && isCommit(id) {
				next.commits[name] = id
			}
			return nil
		})
	}
	stashes := filepath.Join(common, "logs/refs/stash")
	next.watched[stashes] = stampAt(stashes, now)
	for line := range strings.Lines(string(readWhole(stashes))) {
		fields := strings.Fields(line)
		if len(fields) > 1 && isCommit(fields[1]) {
			next.commits[stashRefs+fields[1]] = fields[1]
		}
	}
	next.hash = r.hash
	if r.hash == "" || !maps.Equal(r.commits, next.commits) {
		h, err := store.put(formatRefs(next.commits))
		if err != nil {
			return err
		}
		next.hash = h.String()
	}
	*r = next
	return nil
}

func (r *refReader) unchanged(now time.Time) bool {
	for path, was := range r.watched {
		if !stampAt(path, now).matches(was) {
			return false
		}
	}
	return true
}

// addRefs reads the format of packed-refs.
func addRefs(refs map[string]string, data []byte, wanted func(name string) bool) {
	for line := range strings.Lines(string(data)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if isCommit(id) && isRef(name) && wanted(name) {
			refs[name] = id
		}
	}
}

func formatRefs(refs map[string]string) (data []byte) {
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		data = fmt.Appendf(data, "%s %s\n", refs[name], name)
	}
	return data
}

// isRef is false for the placeholder of a repository that keeps its refs in tables.
func isRef(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.Contains(name, "/.") && !strings.HasSuffix(name, ".lock") && !strings.ContainsAny(name, " \n\x00")
}

func isCommit(id string) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(id, "0123456789abcdef") == ""
}
