package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"retake/internal/lazy"
)

// An Error is a failure of the provider or of the way to it. It never holds the key.
type Error struct {
	Status int    // the HTTP status, if there was one
	Cause  string // in our words
	Said   string // in the server's, on one line
	Advice string

	passing bool           // worth another try
	wait    *time.Duration // how long the server asked us to wait
	daily   bool           // the quota is one of Gemini's for a day, whose errors still ask for a short wait
}

// limited reports whether e is a rate limit. OpenRouter's 402 for the credit that other requests hold is one.
func (e *Error) limited() bool {
	return e.Status == http.StatusTooManyRequests || e.Status == http.StatusPaymentRequired && mentions(strings.ToLower(e.Said), "in-flight|in_flight")
}

func (e *Error) Error() string {
	text := e.Cause
	if e.Status != 0 {
		text += fmt.Sprintf(" (%d)", e.Status)
	}
	if e.Said != "" {
		text += ": " + e.Said
	}
	if e.Advice != "" {
		text = strings.TrimSuffix(text, ".") + ". " + e.Advice
	}
	return text
}

// A TooLongError says that the request does not fit the model's window.
type TooLongError struct {
	Limit int // in tokens; 0 if the server did not say
	Said  string
}

func (e *TooLongError) Error() string {
	return strings.TrimSuffix("the conversation is too long for the model: "+strings.TrimSuffix(e.Said, "."), ": ")
}

// statusError describes a response that is no success.
func statusError(resp *http.Response, body []byte) *Error {
	e := &Error{Status: resp.StatusCode, wait: cmp.Or(waitInHeader(resp.Header), waitInBody(body))}
	e.Said, _ = serverWords(body, 0)
	e.daily = bytes.Contains(body, []byte("PerDay"))
	to := resp.Header.Get("Location")
	if to != "" && e.Status < http.StatusBadRequest {
		e.Cause, e.Said, e.Advice = "the server redirects to another address", to, "Put that in --base-url if you trust it"
	}
	return e
}

// streamError describes an error that came inside a stream.
func streamError(event []byte) *Error {
	said, status := serverWords(event, 0)
	return &Error{Status: status, Said: said, wait: waitInBody(event)}
}

const policyCodes = "_policy|content_filter|invalid_prompt"

// errorKinds gives the status that an error's code or type has outside a stream. The first that matches counts.
var errorKinds = []struct {
	words  string
	status int
}{
	{"insufficient_quota|billing|usage_limit|usage_not_included", http.StatusPaymentRequired},
	{"rate_limit|too_many_requests", http.StatusTooManyRequests},
	{"server_error|overloaded", http.StatusInternalServerError},
	{"authentication|api_key", http.StatusUnauthorized},
	{"permission", http.StatusForbidden},
	{"request_too_large", http.StatusRequestEntityTooLarge},
	{"invalid_request|invalid_prompt|invalid_argument|invalid_param|invalid_value|unsupported|bad_request|badrequest", http.StatusBadRequest},
	{"not_found|policy|content_filter|image|data_residency|context_length", http.StatusBadRequest},
}

// statusOf returns the status that an error's code and type stand for, or 0.
func statusOf(code, kind string) int {
	n, err := strconv.Atoi(code)
	if err == nil && n >= 400 && n < 600 {
		return n
	}
	for _, known := range errorKinds {
		if mentions(strings.ToLower(code+" "+kind), known.words) {
			return known.status
		}
	}
	return 0
}

// serverWords finds the message in an error body of any shape, and the HTTP status if it implies one.
func serverWords(body []byte, depth int) (said string, status int) {
	const deepest = 4
	var list []json.RawMessage
	var shape struct {
		Error, Message, Detail, Code json.RawMessage
		Param, Type                  string
		Metadata                     struct{ Raw json.RawMessage } // OpenRouter's copy of what its upstream said
	}
	switch {
	case depth > deepest:
		return string(body), 0
	case json.Unmarshal(body, &said) == nil:
		return said, 0
	case json.Unmarshal(body, &list) == nil && len(list) == 1:
		return serverWords(list[0], depth+1)
	case decode(body, &shape) != nil:
		return string(body), 0
	}
	var words []string
	for _, field := range []json.RawMessage{shape.Error, shape.Message, shape.Detail, shape.Metadata.Raw} {
		if present(field) {
			inner, innerStatus := serverWords(field, depth+1)
			words, status = append(words, inner), cmp.Or(status, innerStatus)
		}
	}
	said = strings.Join(words, ": ")
	if said == "" {
		return string(body), 0
	}
	code := strings.Trim(string(shape.Code), `"`)
	status = cmp.Or(statusOf(code, shape.Type), status)
	if mentions(code, "context_length_exceeded|insufficient_quota|tool_use_failed|"+policyCodes) {
		said += " [" + code + "]"
	}
	if !strings.Contains(said, shape.Param) {
		said += " [" + shape.Param + "]"
	}
	return said, status
}

// explain makes e fit to show, and names the cause and the way out that its status implies.
func (p *Endpoint) explain(e *Error, model string) {
	e.Said = p.printable(e.Said)
	if e.Cause != "" {
		return
	}
	said := strings.ToLower(e.Said)
	variable := cmp.Or(p.KeyVariable, defaultKeyVariable)
	switch {
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden, e.Status <= http.StatusBadRequest && mentions(said, "api key"):
		e.Cause, e.Advice = "the provider refused the key in "+variable, "Check the key, and that it may use this model"
		if p.Key == "" {
			e.Cause, e.Advice = "the provider wants a key", "Set "+variable
		}
	case e.Status == http.StatusPaymentRequired && e.limited():
		e.Cause, e.Advice, e.passing = "other requests hold the account's credit", "Add credit, or run fewer at once", true
	case e.Status == http.StatusPaymentRequired, mentions(said, "insufficient_quota|credit balance"):
		e.Cause, e.Advice = "the account of the key in "+variable+" is out of credit", "Add credit, or choose another provider"
	case mentions(said, policyCodes):
		e.Cause, e.Advice = "the provider's content filter refused the request", "Reword the task, or choose another model"
	case mentions(said, "tool_use_failed"): // Groq keeps a malformed call to itself
		e.Cause, e.Advice, e.passing = "the provider could not read the model's call", "Try --text-calls, or another model", true
	case model != "" && e.Status < 500 && mentions(said, "model|deployment", "not found|not exist|not a valid model|invalid model|unknown model|no such model"):
		e.Cause, e.Advice = fmt.Sprintf("the provider has no model %q", model), "Choose another with --model; retake doctor lists them"
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed:
		e.Cause, e.Advice = "nothing answers the request at "+p.Address(), "Check --model, and --base-url, which usually ends in /v1"
	case e.limited() && e.daily:
		e.Cause, e.Advice = "the day's quota is used up", "Resume tomorrow, or choose another model"
	case e.limited():
		e.Cause, e.Advice, e.passing = "the provider is limiting requests", "Wait a while, then resume", true
	case e.Status == http.StatusRequestTimeout, e.Status == http.StatusConflict, e.Status >= 500 && e.Status != http.StatusNotImplemented:
		e.Cause, e.Advice, e.passing = "the provider failed", "Try again later", true
	case e.Status == 0:
		e.Cause, e.passing = "the provider failed in mid-reply", true
	default:
		e.Cause, e.Advice = "the provider refused the request", "Check the model's settings; retake doctor tests them"
	}
}

// printable returns a server's words on one short line, without controls or secrets.
func (p *Endpoint) printable(said string) string {
	const longest = 600
	said = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, said)
	for _, secret := range p.secrets() {
		said = strings.ReplaceAll(said, secret, "[key]")
	}
	said = strings.Join(strings.Fields(said), " ")
	if len(said) > longest {
		return strings.ToValidUTF8(said[:longest], "") + "…"
	}
	return said
}

const tooLongWords = "context length|context_length|context size|context window|context limit|maximum context|max_model_len|maximum model length|" +
	"prompt is too long|prompt too long|input is too long|input too long|too many tokens|maximum prompt length|token limit|" +
	"maximum number of tokens|reduce the length|request too large"

// limitPattern finds the window in the many ways that servers have to state it.
var limitPattern = lazy.Regexp(`(?:(?:context|prompt|model)[ _](?:length|size|window|limit)|max_model_len|tokens allowed|limit|tokens >)` +
	`(?: is| of| only|[ :=(])*(\d[\d,]{2,})|(\d[\d,]{2,})[ -](?:maximum|tokens? (?:context|limit))`)

// tooLong returns the error that e amounts to if it is about the request's size, or nil.
func tooLong(e *Error) *TooLongError {
	said := strings.ToLower(e.Said)
	if e.Status == http.StatusTooManyRequests || e.Status != http.StatusRequestEntityTooLarge && !mentions(said, tooLongWords) {
		return nil
	}
	long := &TooLongError{Said: e.Said}
	match := limitPattern().FindStringSubmatch(said)
	if match != nil && mentions(said, "token|context") {
		long.Limit, _ = strconv.Atoi(strings.ReplaceAll(match[1]+match[2], ",", ""))
	}
	return long
}
