package redact

import (
	"slices"
	"testing"
)

func TestWithoutKeys(t *testing.T) {
	env := []string{"COPY=0123456789ab", "HEADER=Bearer 0123456789ab", "SERVER=ollama", "EMPTY="}
	if got := WithoutKeys(env, []string{"0123456789ab", "ollama", ""}); !slices.Equal(got, env[2:]) {
		t.Errorf("got %q", got)
	}
}
