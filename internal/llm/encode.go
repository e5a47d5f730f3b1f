package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"retake/recordings"
)

// An Encoder turns requests into bodies. A body depends on its request alone;
// the encoder only remembers the last one, so that the messages which the next
// shares with it are neither encoded nor hashed again. The zero value is ready.
// It is not safe for concurrent use.
type Encoder struct {
	body  body
	marks []mark // one after the head, then one after each message
}

// A body is a request that a wire is writing.
type body struct {
	writer
	*recordings.Settings
	thread
}

// A thread is what a wire carries from one message to the next.
type thread struct {
	speaker  Role    // of the message before
	images   []Image // of results, still to be written
	cacheKey string  // a digest of the body up to its first message's end

	// For the Messages API:
	turn    Role              // the one that is open
	prefix  string            // a digest of the prompt so far, without its cache marks
	callIDs map[string]string // the server's for ours, in the last reply
}

func (b *body) has(quirk string) bool { return has(b.Settings, quirk) }

// A mark is a place in the body from which encoding can go on.
type mark struct {
	message *Message // the one that ends here
	cached  bool
	thread  thread
	end     int
	digest  hash.Hash // of the body up to end
}

// encoded is a request as it is sent.
type encoded struct {
	body   []byte
	hash   string
	prefix string // what the reply's thinking will be signed with
}

// Encode returns the exact body that a client sends for req, by the rules of its settings' Encoder.
func (e *Encoder) Encode(req Request) []byte { return e.encode(req).body }

// Hash returns the digest by which a log vouches for a request's body.
func Hash(body []byte) string { return hex.EncodeToString(hashOf(body).Sum(nil)) }

func (e *Encoder) encode(req Request) encoded {
	wire, b := wireOf(req.Settings), &e.body
	if e.marks == nil || !reflect.DeepEqual(b.Settings, req.Settings) {
		*b = body{Settings: new(*req.Settings)}
		wire.head(b)
		e.marks = []mark{{thread: b.thread, end: len(b.buf), digest: hashOf(b.buf)}}
	}
	points := req.cachePoints()
	for i := e.resume(req.Messages, points); i < len(req.Messages); i++ {
		m, cached := req.Messages[i], slices.Contains(points, i+1)
		b.add(wire, m, cached)
		e.marks = append(e.marks, mark{m, cached, b.thread, len(b.buf), e.digest()})
	}
	prefix := b.prefix
	if b.Reminder != "" {
		b.add(wire, &Message{Role: User, Content: b.Reminder, fleeting: true}, false)
	}
	wire.tail(b)
	return encoded{body: slices.Clone(b.buf), hash: hex.EncodeToString(e.digest().Sum(nil)), prefix: prefix}
}

// resume cuts the body back to the messages that it shares with these, and returns their number.
func (e *Encoder) resume(messages []*Message, cachePoints []int) (shared int) {
	for _, next := range e.marks[1:] {
		if shared == len(messages) || next.message != messages[shared] || next.cached != slices.Contains(cachePoints, shared+1) {
			break
		}
		shared++
	}
	e.marks = e.marks[:shared+1]
	e.body.buf, e.body.thread = e.body.buf[:e.marks[shared].end], e.marks[shared].thread
	return shared
}

func (b *body) add(wire Wire, m *Message, cached bool) {
	if len(m.Images) > 0 && b.has(noImages) {
		m = unseen(m)
	}
	if b.has(TextTools) {
		m = asText(m)
	}
	wire.message(b, m, cached)
	b.speaker = m.Role
	if b.cacheKey == "" && b.has(cacheKey) {
		b.cacheKey = Hash(b.buf)[:32]
	}
}

// CachesAtMarks reports whether the server caches a prompt only at a request's
// few cache points. The settings may be nil.
func CachesAtMarks(s *recordings.Settings) bool {
	return s != nil && (s.API == Messages || has(s, cacheMarks))
}

// cachePoints returns the numbers of messages after which the server should
// cache. Anthropic allows three beside the system prompt's, and from each looks
// back only 20 blocks for what an earlier request left.
func (r Request) cachePoints() []int {
	const most, manyCalls = 3, 8
	points := []int{len(r.Messages)}
	if r.Settings.Encoder < 2 {
		return points
	}
	if r.Step == 0 { // no request goes on from a side request, and a write costs extra
		return nil
	}
	for i, m := range slices.Backward(r.Messages) {
		if m.Role != Assistant {
			continue
		}
		if len(m.Calls) >= manyCalls {
			points = append(points, i) // where the last request ended
		}
		break
	}
	points = append(points, r.Anchors...)
	return points[:min(most, len(points))]
}

func hashOf(data []byte) hash.Hash {
	digest := sha256.New()
	digest.Write(data)
	return digest
}

// digest hashes the body so far, going on from the last mark.
func (e *Encoder) digest() hash.Hash {
	last := e.marks[len(e.marks)-1]
	digest, err := last.digest.(hash.Cloner).Clone()
	if err != nil {
		return hashOf(e.body.buf)
	}
	digest.Write(e.body.buf[last.end:])
	return digest
}

// fields are a body's top-level fields as JSON text, by name.
type fields map[string]string

// commonFields returns those that all APIs spell alike.
func commonFields(s *recordings.Settings) fields {
	f := fields{"model": quote(s.Model), "stream": "true"}
	if s.Temperature != nil && !has(s, noTemperature) {
		f["temperature"] = strconv.FormatFloat(*s.Temperature, 'f', -1, 64)
	}
	if s.TopP != nil && !has(s, noTopP) {
		f["top_p"] = strconv.FormatFloat(*s.TopP, 'f', -1, 64)
	}
	return f
}

// open writes the fields, then opens the list that holds the conversation.
// The user's extra fields replace ours, and a null removes one.
func (b *body) open(top fields, list string) {
	for name, value := range b.Extra {
		top[name] = compact(value)
	}
	b.put("{")
	for _, name := range slices.Sorted(maps.Keys(top)) {
		value := top[name]
		if value != "" && value != "null" && name != list {
			b.key(name).put(value)
		}
	}
	b.key(list).put("[")
}

// close ends the list and the body in one of OpenAI's formats. The key sends a
// conversation, and the branches of it, to the machine that has its cache.
func (b *body) close() {
	const field = "prompt_cache_key"
	b.put("]")
	if b.cacheKey != "" && !b.has(noCacheKey) && b.Extra[field] == nil {
		b.key(field).string(b.cacheKey)
	}
	b.put("}")
}

const breakpoint = `,"prompt_cache_breakpoint":{"mode":"explicit"}`

// breaksAt reports whether a message ends in a breakpoint. The server finds
// what it cached only at one that this request has too, so each keeps its own.
// The reminder has none: it is gone from that place in the next request.
func (b *body) breaksAt(m *Message) bool {
	return b.has(breakpoints) && !b.has(noBreakpoints) && !m.fleeting
}

// toolList returns the tools to offer, each between an opening and a closing, or "" for none.
func toolList(s *recordings.Settings, opening, schemaField, closing string) string {
	if len(s.Tools) == 0 || has(s, TextTools) {
		return ""
	}
	w := new(writer).put("[")
	for _, tool := range s.Tools {
		describe(w.comma().put(opening), tool, schemaField)
		w.put(closing)
	}
	return string(w.put("]").buf)
}

// describe writes a tool's name, description and schema into an open object.
func describe(w *writer, tool recordings.Tool, schemaField string) {
	schema := object(tool.Parameters)
	if schema == "{}" {
		schema = `{"type":"object","properties":{}}`
	}
	w.key("name").string(tool.Name).key("description").string(tool.Description).key(schemaField).put(schema)
}

// opaque is what a provider wants back with a reply or a call, as the log holds it.
type opaque struct {
	Details json.RawMessage   `json:"reasoning_details,omitempty"`
	Extra   json.RawMessage   `json:"extra_content,omitempty"`
	Items   []json.RawMessage `json:"reasoning_items,omitempty"` // of the Responses API
	Phase   string            `json:"phase,omitempty"`           // likewise
	Places  []place           `json:"places,omitempty"`          // likewise, unless the items came in the usual order
	Blocks  []json.RawMessage `json:"blocks,omitempty"`          // of the Messages API: thinking, and the places of text and calls
	Prefix  string            `json:"prefix,omitempty"`          // a digest of the prompt that the thinking followed
}

// opaqueFor reads the opaque fields of m or one of its calls. No other model than their maker gets any.
func opaqueFor(s *recordings.Settings, m *Message, stored json.RawMessage) opaque {
	if m.Model != s.Model || has(s, noOpaque) {
		return opaque{}
	}
	return readOpaque(stored)
}

func readOpaque(stored json.RawMessage) (o opaque) {
	if len(stored) > 0 && json.Unmarshal(stored, &o) != nil {
		return opaque{}
	}
	return o
}

// stored returns the fields for the log, or nil if there are none.
func (o opaque) stored() json.RawMessage {
	if o.Details == nil && o.Extra == nil && o.Items == nil && o.Phase == "" && o.Places == nil && o.Blocks == nil {
		return nil
	}
	return marshal(o)
}
