package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"retake/internal/lazy"
)

// pause waits before the next try, and counts the seconds down.
func (c *Client) pause(ctx context.Context, failure *Error, try, tries int, watch func(Delta)) {
	announce := func(when string, again bool) {
		why := *failure
		why.Advice = fmt.Sprintf("Trying again %s (%d of %d)", when, try+1, tries)
		delta := Delta{Retry: why.Error()}
		if again {
			delta.Countdown = when
		}
		watch(delta)
	}
	wait := c.delay(failure, try)
	end := time.Now().Add(wait)
	announce("in "+wait.Round(100*time.Millisecond).String(), false)
	for left := (wait - 1).Truncate(time.Second); left > 0; left = (time.Until(end) - 1).Truncate(time.Second) {
		sleep(ctx, time.Until(end)-left)
		if ctx.Err() != nil {
			return
		}
		announce("in "+left.String(), true)
	}
	sleep(ctx, time.Until(end))
	if wait > time.Second && ctx.Err() == nil {
		announce("now", true)
	}
}

// delay is as long as the server asked, or else twice as long each time.
func (c *Client) delay(failure *Error, try int) time.Duration {
	wait := c.backoff << (try - 1)
	wait -= rand.N(wait/4 + 1) // parallel attempts should not come back together
	switch {
	case failure.wait == nil && failure.limited():
		return 6 * wait // limits are by the minute, so the tries must span one
	case failure.wait == nil:
		return wait
	case *failure.wait == 0:
		return 0
	}
	return max(wait, *failure.wait) // "in 6ms" would use up the tries at once
}

func sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// seconds keeps any number within what a duration can hold.
func seconds(n float64) *time.Duration {
	const year = 365 * 24 * 3600
	return new(time.Duration(min(n, year) * float64(time.Second)))
}

// waitInHeader returns the wait that a response's headers ask for, or nil.
func waitInHeader(header http.Header) *time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return seconds(ms / 1000)
	}
	value := header.Get("Retry-After")
	if n, err := strconv.ParseFloat(value, 64); err == nil && n >= 0 {
		return seconds(n)
	}
	if date, err := http.ParseTime(value); err == nil {
		return new(max(0, time.Until(date)))
	}
	return nil
}

const amount = `(\d+(?:\.\d+)?) ?(ms|millisecond|h(?:our)?|m(?:in(?:ute)?)?|s(?:ec(?:ond)?)?)s? ?`

var (
	amountPattern = lazy.Regexp(amount)
	// A wait is in a sentence, in Google's retryDelay, or in a field of bare
	// seconds. A gateway may quote any of them, with backslashes.
	waitPattern = lazy.Regexp(`(?:try(?: again)? (?:in|after) |retrydelay[\\": ]+)((?:` + amount + `)+)\b|retry[-_]after(?:_seconds)?[\\": ]+(?P<bare>\d+(?:\.\d+)?)`)
)

// waitInBody returns the longest wait that an error's body asks for, or nil.
// Google states it twice, once rounded down.
func waitInBody(body []byte) *time.Duration {
	var longest float64
	text := strings.ToLower(string(body[:min(len(body), maxErrorBody)]))
	for _, match := range waitPattern().FindAllStringSubmatch(text, -1) {
		total, _ := strconv.ParseFloat(match[waitPattern().SubexpIndex("bare")], 64)
		for _, part := range amountPattern().FindAllStringSubmatch(match[1], -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			total += n * secondsIn(part[2])
		}
		longest = max(longest, total)
	}
	if longest == 0 {
		return nil
	}
	return seconds(longest)
}

func secondsIn(unit string) float64 {
	switch unit {
	case "ms", "millisecond":
		return 0.001
	case "m", "min", "minute":
		return 60
	case "h", "hour":
		return 3600
	}
	return 1
}
