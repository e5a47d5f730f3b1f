package wrap

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzMovingAPathKeepsJSONWhole(f *testing.F) {
	f.Add(`{"command":["sh","-c","cd\n/srv/app && ls \"/srv/app/a\" /srv/app2"],"n":1.50}`)
	f.Add(`{"a":"\u00e9\\"}`)
	f.Fuzz(func(t *testing.T, value string) {
		moved := replaceInStrings(value, []string{"/srv/app"}, `/a "b"`)
		if json.Valid([]byte(value)) && !json.Valid([]byte(moved)) {
			t.Errorf("got %s", moved)
		}
		if !strings.Contains(value, "app") && !strings.Contains(value, `\u`) && moved != value {
			t.Errorf("got %s", moved)
		}
	})
}
