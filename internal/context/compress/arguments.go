package compress

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// decodeArgs keeps numbers as they were written.
func decodeArgs(args json.RawMessage) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// mapStrings replaces each string within decoded JSON, in a fixed order.
func mapStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, item := range value {
			value[i] = mapStrings(item, replace)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = mapStrings(value[key], replace)
		}
	}
	return value
}

// stringsIn returns every string within decoded JSON.
func stringsIn(value any) []string {
	var found []string
	mapStrings(value, func(s string) string { found = append(found, s); return s })
	return found
}
