package llmtest

import (
	"fmt"
	"sync"
	"time"

	"retake/recordings"
)

// The rules of Anthropic's prompt cache.
const (
	mostMarks   = 4
	lookback    = 20 // blocks before a mark, itself included, in which an entry is found
	leastCached = 1024
	lifetime    = 5 * time.Minute // since an entry was last used
)

// A claudeCache holds the prefixes that ended at a mark. Its clock moves only by [Reply.After].
type claudeCache struct {
	mu      sync.Mutex
	now     time.Duration
	expires map[string]time.Duration
}

// bill reads and writes the cache for a request, and corrects the counts unless the script set them.
func (c *claudeCache) bill(req *claudeRequest, reply Reply, counts *recordings.Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now += reply.after
	key := func(b promptBlock) string {
		if b.role == "" {
			return req.Model + b.after
		}
		return fmt.Sprint(req.Model, b.after, req.Thinking, req.Output) // these two void only the turns
	}
	usage := recordings.Usage{Input: req.end().tokens}
	var used []promptBlock
	for i, mark := range req.prompt {
		if !mark.marked || mark.tokens < leastCached {
			continue
		}
		for j := i; j >= 0 && j > i-lookback; j-- {
			if found := req.prompt[j]; c.expires[key(found)] > c.now {
				usage.Cached, used = max(usage.Cached, found.tokens), append(used, found)
				break
			}
		}
		usage.CacheWrites, used = mark.tokens-usage.Cached, append(used, mark)
	}
	for _, b := range used {
		c.expires[key(b)] = c.now + lifetime
	}
	if reply.usage == nil {
		counts.Input, counts.Cached, counts.CacheWrites = usage.Input, usage.Cached, usage.CacheWrites
	}
}
