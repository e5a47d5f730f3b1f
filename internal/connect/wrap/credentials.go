package wrap

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"retake/internal/lazy"
)

var credentialName = lazy.Regexp(`(?i)(key|auth|authorization|token|secret|password|credentials?|sig|signature)$`)

// credentials returns those in a request's headers, cookies and address.
func credentials(r *http.Request) (keys []string) {
	for _, fields := range []map[string][]string{r.Header, r.URL.Query()} {
		for name, values := range fields {
			for _, value := range values {
				keys = append(keys, credential(name, value)...)
			}
		}
	}
	for _, cookie := range r.Cookies() {
		keys = append(keys, cookie.Value)
	}
	if password, given := r.URL.User.Password(); given {
		keys = append(keys, password)
	}
	return keys
}

// credential returns a field's value, after any scheme, if its name says that it is one.
func credential(name, value string) []string {
	words := strings.Fields(value)
	if len(words) == 0 || strings.EqualFold(name, "Idempotency-Key") || !credentialName().MatchString(name) {
		return nil
	}
	return words[len(words)-1:]
}

// serverCredentials returns those that a body hands the provider, for the MCP servers that it calls.
func serverCredentials(body []byte) (keys []string) {
	if !bytes.Contains(body, []byte(`"mcp`)) { // most have none, and are not parsed again
		return nil
	}
	type server struct {
		Authorization string
		Token         string `json:"authorization_token"`
		Headers       map[string]string
	}
	var request struct {
		Tools   []server
		Servers []server `json:"mcp_servers"`
	}
	_ = json.Unmarshal(body, &request) // a field of another shape holds none
	for _, s := range slices.Concat(request.Tools, request.Servers) {
		keys = append(keys, s.Authorization, s.Token)
		for name, value := range s.Headers {
			keys = append(keys, credential(name, value)...)
		}
	}
	return keys
}
