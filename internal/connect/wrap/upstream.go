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

// Upstreams are the base URLs for which those of an [Address] stand.
type Upstreams struct{ Anthropic, OpenAI *url.URL }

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
		u = Upstreams{Anthropic: new(*base), OpenAI: base}
		u.Anthropic.Path, u.OpenAI.Path = strings.TrimSuffix(base.Path, "/v1"), cmp.Or(base.Path, "/v1")
		return u, nil
	}
	var other error
	u.Anthropic, err = parseBase(anthropicVariable, cmp.Or(getenv(anthropicVariable), "https://api.anthropic.com"))
	u.OpenAI, other = parseBase(openAIVariable, cmp.Or(getenv(openAIVariable), getenv(olderVariable), "https://api.openai.com/v1"))
	return u, errors.Join(err, other)
}

func parseBase(name, text string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(text))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, fmt.Errorf("%s is not an http or https address; it should look like http://localhost:8080/v1", name)
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	return base, nil
}

// resolve returns where a path below the proxy's address leads, or nil.
func (u Upstreams) resolve(path, query string) *url.URL {
	for prefix, base := range map[string]*url.URL{"anthropic": u.Anthropic, "openai/v1": u.OpenAI} {
		rest, found := strings.CutPrefix(path, prefix)
		if !found || rest != "" && rest[0] != '/' {
			continue
		}
		target := *base
		target.Path, target.RawQuery = base.Path+rest, strings.Trim(base.RawQuery+"&"+query, "&")
		return &target
	}
	return nil
}
