package llmtest

import (
	"slices"
	"sync"
	"time"

	"retake/recordings"
)

// The rules of OpenAI's prompt cache from GPT-5.6 on, besides leastCached.
const (
	gptWrites      = 4  // breakpoints that one request writes, the server's own included
	gptFirstMarks  = 2  // a lookup tries the first so many of the request's breakpoints,
	gptLastMarks   = 50 // the last so many,
	gptLastEndings = 21 // and the ends of so many messages
	gptLifetime    = 30 * time.Minute
)

// A gptCache holds the prefixes that ended at a breakpoint. Its clock moves only by [Reply.After].
type gptCache struct {
	mu      sync.Mutex
	now     time.Duration
	expires map[string]time.Duration
}

// boundaries returns where the server looks for a cached prefix, and where it caches one.
func (g *gptRequest) boundaries() (read, written []gptItem) {
	if olderGPT.MatchString(g.Model) {
		return g.prompt, g.prompt
	}
	marks := slices.DeleteFunc(slices.Clone(g.prompt), func(item gptItem) bool { return !item.marked })
	endings := slices.DeleteFunc(slices.Clone(g.prompt), func(item gptItem) bool { return !item.ending || g.Cache.Mode == "explicit" })
	last := func(items []gptItem, n int) []gptItem { return items[max(0, len(items)-n):] }
	read = slices.Concat(marks[:min(len(marks), gptFirstMarks)], last(marks, gptLastMarks), last(endings, gptLastEndings))
	return read, last(slices.Concat(marks, last(endings, 1)), gptWrites)
}

// bill reads and writes the cache for a request, and corrects the counts unless the script set them.
func (c *gptCache) bill(req *gptRequest, reply Reply, counts *recordings.Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now += reply.after
	read, written := req.boundaries()
	var found gptItem
	for _, item := range read {
		if c.expires[item.digest] > c.now && item.tokens > found.tokens {
			found = item
		}
	}
	var end int
	for _, item := range append(slices.Clip(written), found) {
		if item.tokens >= leastCached {
			c.expires[item.digest], end = c.now+gptLifetime, max(end, item.tokens)
		}
	}
	if reply.usage != nil || len(req.prompt) == 0 {
		return
	}
	counts.Input, counts.Cached = req.prompt[len(req.prompt)-1].tokens, found.tokens
	if !olderGPT.MatchString(req.Model) {
		counts.CacheWrites = end - found.tokens
	}
}
