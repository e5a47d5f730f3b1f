package llmtest

import (
	"fmt"
	"net/http"
	"slices"

	"retake/internal/llm"
)

// Ollama makes the server run its model with a window, which it tells only
// once a request has loaded the model. It cuts a longer prompt without a word,
// and a [Func] sees what is left.
func (s *Server) Ollama(window int) *Server {
	s.window.Store(int64(window))
	return s
}

func (s *Server) loadedModels(w http.ResponseWriter, _ *http.Request) {
	models := []object{}
	window := s.window.Load()
	if window > 0 && len(s.Bodies()) > 0 {
		models = append(models, object{"name": Name + ":latest", "context_length": window})
	}
	fmt.Fprint(w, toJSON(object{"models": models}))
}

// cutToFit drops the oldest messages but the last, and returns the tokens of what is left.
func cutToFit(req *llm.Request, window int) int {
	tokens := llm.Tokens(len(req.Settings.System) + len(toJSON(req.Settings.Tools)))
	for i, m := range slices.Backward(req.Messages) {
		if tokens+m.Tokens() > window && i < len(req.Messages)-1 {
			req.Messages = req.Messages[i+1:]
			break
		}
		tokens += m.Tokens()
	}
	if tokens > window {
		return window/2 + 2 // it keeps four tokens, and the last half of the rest
	}
	return tokens
}
