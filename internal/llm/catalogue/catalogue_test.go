package catalogue

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"retake/recordings"
)

func TestCostCountsTheCacheAndTheTier(t *testing.T) {
	price := priceOf(catwalk.Model{
		ID: "gpt-5.6", ContextWindow: 1_050_000,
		CostPer1MIn: 4, CostPer1MOut: 20, CostPer1MInCached: 5, CostPer1MOutCached: 0.4,
	})
	for want, usage := range map[float64]recordings.Usage{
		0.04 + 0.032 + 0.05 + 0.02: {Input: 100_000, Cached: 80_000, CacheWrites: 10_000, Output: 1000},
		1.088:                      {Input: 272_000},
		0.8 + 0.16 + 0.03:          {Input: 300_000, Cached: 200_000, Output: 1000},
	} {
		if got := price.Cost(usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

func TestCachePricesAreReadFromEitherField(t *testing.T) {
	for fields, want := range map[[2]float64]Price{
		{2.5, 0.2}: {CacheWrite: 2.5, CacheRead: 0.2},
		{0.2, 0}:   {CacheWrite: 2, CacheRead: 0.2},
		{0, 0.2}:   {CacheWrite: 2, CacheRead: 0.2},
		{0.2, 10}:  {CacheWrite: 2, CacheRead: 0.2},
		{0.1, 0.2}: {CacheWrite: 2, CacheRead: 0.2},
		{0, 0}:     {CacheWrite: 2, CacheRead: 2},
	} {
		want.Input, want.Output = 2, 10
		got := priceOf(catwalk.Model{CostPer1MIn: 2, CostPer1MOut: 10, CostPer1MInCached: fields[0], CostPer1MOutCached: fields[1]})
		if *got != want {
			t.Errorf("%v gives %+v", fields, got)
		}
	}
	if priceOf(catwalk.Model{ID: "by-subscription"}) != nil || priceOf(catwalk.Model{ID: "a/b:free"}) == nil {
		t.Error("only a free model has the price 0")
	}
}

func TestModelsAreFoundByTheirAliasesAndNeverByLikeness(t *testing.T) {
	for asked, want := range map[[2]string]string{
		{"anthropic", "claude-haiku-4-5"}:   "claude-haiku-4-5-20251001",
		{"anthropic", "claude-opus-4-9999"}: "",
		{"openai", "gpt-5-2025-08-07"}:      "gpt-5",
		{"openai", "gpt-5-ultra"}:           "",
		{"gemini", "models/gemini-2.5-pro"}: "gemini-2.5-pro",
		{"ollama", "gpt-5"}:                 "",
	} {
		if m, _ := Named(asked[0]).Find(asked[1]); m.ID != want {
			t.Errorf("%v is %q, want %q", asked, m.ID, want)
		}
	}
	if At("https://api.x.ai/v1").Name != "xai" || At("https://api.x.ai.example.com/v1").Name != "" || At("").Name != "" {
		t.Error("a provider is not found by its own host alone")
	}
	if m, _ := Resold("openai/gpt-5"); m.Provider != "openai" {
		t.Errorf("a gateway's name gives %+v", m)
	}
}

func TestRoomStopsShortOfTheReplyAndOfADearerTier(t *testing.T) {
	for name, want := range map[string]int{
		"gpt-5": 272_000, "gpt-5.5": 272_000, "gpt-4o": 128_000, "gemini-2.5-pro": 200_000,
		"gemini-2.5-flash": 1_048_576, "claude-opus-5": 1_000_000,
	} {
		if m, _ := Resold(name); m.Room() != want {
			t.Errorf("%s has room for %d, want %d", name, m.Room(), want)
		}
	}
}

// This holds a renewed catalogue to what the rest of retake takes for granted.
func TestTheMakersModelsAreWhole(t *testing.T) {
	for _, maker := range makers {
		models := Named(maker).Models
		if len(models) == 0 {
			t.Errorf("%s has no models", maker)
		}
		for _, m := range models {
			if m.Price == nil || m.Price.Output < m.Price.Input || m.Output <= 0 || m.Window <= m.Output {
				t.Errorf("%+v at %+v", m, m.Price)
			}
			if _, found := Resold(m.ID); !found {
				t.Errorf("makers lacks the start of %s", m.ID)
			}
		}
	}
}

func TestTheCacheGivesTheSameModelsAndIsNeverStaleOrDamaged(t *testing.T) {
	path, all := filepath.Join(t.TempDir(), "catalogue"), embedded.GetAll()
	want := entriesOf(all)
	ask := func(when, version string, mustDecode bool) {
		var decoded bool
		got := cached(path, version, func() []catwalk.Provider {
			decoded = true
			return all
		})
		same := slices.EqualFunc(got, want, func(a, b entry) bool {
			return a.name == b.name && a.host == b.host && reflect.DeepEqual(a.provider(), b.provider())
		})
		if !same || decoded != mustDecode {
			t.Errorf("%s: the same models: %v; decoded: %v", when, same, decoded)
		}
	}
	ask("at first", "v1", true)
	ask("again", "v1", false)
	ask("after a renewal", "v2", true)
	if err := os.Truncate(path, 5000); err != nil {
		t.Fatal(err)
	}
	ask("cut short", "v2", true)
	ask("mended", "v2", false)
}
