package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// mendNumbers writes 3 for "3" and 3.0, which is what a spreadsheet or a data
// frame makes of a count, wherever t holds a number. What is no number at all
// becomes null and is reported: encoding/json would leave a 0, and as an exit
// code that means success.
func mendNumbers(text json.RawMessage, name string, t reflect.Type, unreadable func(name string)) json.RawMessage {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	kind := t.Kind()
	switch {
	case string(text) == "null" || t == reflect.TypeFor[json.RawMessage]():
	case kind == reflect.Pointer:
		return mendNumbers(text, name, t.Elem(), unreadable)
	case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64:
		n, err := strconv.ParseFloat(string(bytes.Trim(text, `" `)), 64)
		if err == nil && math.Abs(n) < 1<<53 && (kind == reflect.Float64 || n == math.Trunc(n)) {
			return strconv.AppendFloat(nil, n, 'f', -1, 64)
		}
		unreadable(name)
		return json.RawMessage("null")
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()): // it reads itself
	case kind == reflect.Slice && json.Unmarshal(text, &items) == nil:
		for i, item := range items {
			items[i] = mendNumbers(item, name, t.Elem(), unreadable)
		}
		text, _ = json.Marshal(items) // they were just decoded
	case kind == reflect.Map && json.Unmarshal(text, &fields) == nil:
		for key, value := range fields {
			fields[key] = mendNumbers(value, key, t.Elem(), unreadable)
		}
		text, _ = json.Marshal(fields)
	case kind == reflect.Struct && json.Unmarshal(text, &fields) == nil:
		for _, field := range reflect.VisibleFields(t) {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			for key, value := range fields {
				if strings.EqualFold(key, cmp.Or(tag, field.Name)) {
					fields[key] = mendNumbers(value, key, field.Type, unreadable)
				}
			}
		}
		text, _ = json.Marshal(fields)
	}
	return text
}
