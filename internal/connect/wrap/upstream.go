package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"retake/internal/lazy"
)

// A Source is where answers come from: the provider, or a recording.
type Source interface {
	// Answer is called concurrently. Its error reaches the agent as status 502.
	Answer(r *Request) (*http.Response, error)
}

// Live returns the source that sends each request to its upstream.
func Live() Source {
	return live{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
	}}
}

type live struct{ transport *http.Transport }

func (l live) Answer(r *Request) (*http.Response, error) {
	response, err := l.transport.RoundTrip(r.HTTP)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", r.HTTP.URL.Host, err)
	}
	return response, nil
}

// An Address is where a proxy is.
type Address string

// Anthropic returns the base URL for Anthropic's SDKs, which add /v1.
func (a Address) Anthropic() string { return string(a) + "/anthropic" }

// OpenAI returns the base URL for OpenAI's SDKs.
func (a Address) OpenAI() string { return string(a) + "/openai/v1" }

// via returns the address that stands for any other.
func (a Address) via(other string) string {
	return string(a) + "/via/" + strings.Replace(other, "://", "/", 1)
}

// Upstreams are the base URLs for which those of an [Address] stand.
type Upstreams struct {
	Anthropic, OpenAI *url.URL

	given  bool // by a person, whatever the agent's config says
	relays bool // the agent may name a request's address itself
}

// The providers' own addresses.
const (
	anthropicAPI = "https://api.anthropic.com"
	openAIAPI    = "https://api.openai.com/v1"
	chatGPTAPI   = "https://chatgpt.com/backend-api/codex" // for those who log in with ChatGPT
)

// The variables that name a base URL.
const (
	anthropicVariable = "ANTHROPIC_BASE_URL"
	openAIVariable    = "OPENAI_BASE_URL"
	olderVariable     = "OPENAI_API_BASE" // LiteLLM and LangChain read it
)

// FindUpstreams takes the given address, else what the variables hold, else the providers' own.
func FindUpstreams(given string, getenv func(string) string) (u Upstreams, err error) {
	if given != "" {
		base, err := parseBase("--upstream", given)
		if err != nil {
			return u, err
		}
		u = Upstreams{Anthropic: new(*base), OpenAI: base, given: true}
		u.Anthropic.Path, u.OpenAI.Path = strings.TrimSuffix(base.Path, "/v1"), cmp.Or(base.Path, "/v1")
		return u, nil
	}
	var other error
	u.Anthropic, err = parseBase(anthropicVariable, cmp.Or(getenv(anthropicVariable), anthropicAPI))
	u.OpenAI, other = parseBase(openAIVariable, cmp.Or(getenv(openAIVariable), getenv(olderVariable), openAIAPI))
	return u, errors.Join(err, other)
}

// follow takes an address from the agent's config, if it has one, in place of what a variable held.
func (u *Upstreams) follow(variable, address string) (err error) {
	const name = "the base URL in the agent's config"
	switch {
	case u.given || address == "":
	case variable == anthropicVariable:
		u.Anthropic, err = parseBase(name, address)
	default:
		u.OpenAI, err = parseBase(name, address)
	}
	return err
}

func parseBase(name, text string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(text))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, fmt.Errorf("%s is not an http or https address; it should look like http://localhost:8080/v1", name)
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	return base, nil
}

var (
	ownPath     = lazy.Regexp(`^(anthropic|openai/v1)(/.*)?$`)
	relayedPath = lazy.Regexp(`^via/(https?)/(.+?)(/chat/completions|/responses|/v1/messages)$`)
)

// resolve returns where a path below the proxy's address leads, or nil.
func (u *Upstreams) resolve(path string, in *http.Request) *url.URL {
	var base *url.URL
	var rest string
	if own := ownPath().FindStringSubmatch(path); own != nil {
		base, rest = u.of(own[1] == "anthropic", in), own[2]
	}
	relayed := relayedPath().FindStringSubmatch(path)
	if relayed != nil && u.relays {
		base, _ = parseBase("", relayed[1]+"://"+relayed[2]) // a broken one leads nowhere
		rest = relayed[3]
		if u.given {
			base = u.of(rest == "/v1/messages", in)
		}
	}
	if base == nil {
		return nil
	}
	target, prefix := *base, base.Path
	if strings.HasPrefix(rest, "/v1/") { // some SDKs want it in the base URL
		prefix = strings.TrimSuffix(prefix, "/v1")
	}
	target.Path, target.RawQuery = prefix+rest, strings.Trim(base.RawQuery+"&"+in.URL.RawQuery, "&")
	return &target
}

func (u *Upstreams) of(anthropic bool, in *http.Request) *url.URL {
	switch {
	case anthropic:
		return u.Anthropic
	case in.Header.Get("Chatgpt-Account-Id") != "" && u.OpenAI.String() == openAIAPI:
		base, _ := url.Parse(chatGPTAPI)
		return base
	}
	return u.OpenAI
}

// withVersion adds what Vercel's AI SDK leaves out, since it takes the base URL to end in /v1.
func withVersion(path string) string {
	if path == "anthropic/messages" {
		return "anthropic/v1/messages"
	}
	return path
}
