package catalogue

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// An entry is a provider whose models are decoded at the first question.
type entry struct {
	name, host string
	provider   func() Provider
}

var cacheDir atomic.Pointer[string]

// CacheIn names a folder in which to keep the catalogue between runs, if it exists.
// Catwalk decodes all providers or none, which takes longer than all the rest of a start.
func CacheIn(dir string) { cacheDir.Store(&dir) }

var index = sync.OnceValue(func() []entry {
	dir, version := cacheDir.Load(), catwalkVersion()
	if dir == nil || version == "" {
		return entriesOf(embedded.GetAll())
	}
	return cached(filepath.Join(*dir, "catalogue"), version, embedded.GetAll)
})

func catwalkVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "charm.land/catwalk" && module.Replace == nil {
				return module.Version
			}
		}
	}
	return ""
}

func entriesOf(all []catwalk.Provider) (entries []entry) {
	for _, p := range all {
		name := string(p.ID)
		entries = append(entries, entry{name, hostOf(p.APIEndpoint), sync.OnceValue(func() Provider { return providerOf(name, p.Models) })})
	}
	return entries
}

// cached returns the entries in a file, or else decodes them and writes it. After
// its seal, the file has a line for each provider: name, host and models.
func cached(path, version string, decode func() []catwalk.Provider) (entries []entry) {
	seal := func(lines []byte) string { return fmt.Sprintf("catwalk %s %08x\n", version, crc32.ChecksumIEEE(lines)) }
	file, _ := os.ReadFile(path) // then it has no seal
	head := bytes.IndexByte(file, '\n') + 1
	if string(file[:head]) == seal(file[head:]) {
		for line := range bytes.Lines(file[head:]) {
			entries = append(entries, entryIn(line))
		}
		return entries
	}
	all := decode()
	var lines bytes.Buffer
	for _, p := range all {
		fmt.Fprintf(&lines, "%s\t%s\t", p.ID, hostOf(p.APIEndpoint))
		_ = json.NewEncoder(&lines).Encode(p.Models) // they came from JSON
	}
	_ = os.WriteFile(path, append([]byte(seal(lines.Bytes())), lines.Bytes()...), 0o600) // the next run can decode them too
	return entriesOf(all)
}

func entryIn(line []byte) entry {
	name, rest, _ := bytes.Cut(line, []byte("\t"))
	host, listed, _ := bytes.Cut(rest, []byte("\t"))
	return entry{string(name), string(host), sync.OnceValue(func() Provider {
		var models []catwalk.Model
		_ = json.Unmarshal(listed, &models) // the seal vouches for it
		return providerOf(string(name), models)
	})}
}
