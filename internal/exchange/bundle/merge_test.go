package bundle

import (
	"bytes"
	"cmp"
	"slices"
	"testing"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

func TestCopiesThatBothWentOnKeepAllTheirSteps(t *testing.T) {
	check := func(errs ...error) {
		t.Helper()
		if err := cmp.Or(errs...); err != nil {
			t.Fatal(err)
		}
	}
	say := func(store recordings.Store, id, text string) {
		log, err := store.Resume(id)
		check(err)
		_, err = log.Append(recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Text: text}})
		check(err, log.Close())
	}
	send := func(from recordings.Store, id string, to recordings.Store) string {
		var packed bytes.Buffer
		rec, readErr := from.Read(id)
		sieve, sieveErr := checkpoint.Store{Dir: from.Dir}.Sieve("")
		redactor, err := redact.New(redact.Options{Only: true})
		check(readErr, sieveErr, err)
		w, err := NewWriter(&packed, from, redactor)
		check(err)
		check(w.Add(rec, sieve), w.Close())
		ids, err := Import(to, &packed)
		check(err)
		return ids[0]
	}
	ann, kim := recordings.Store{Dir: t.TempDir()}, recordings.Store{Dir: t.TempDir()}
	log, err := ann.Create(recordings.Session{})
	check(err)
	check(log.Close())
	own := log.ID()
	say(ann, own, "shared")
	first := send(ann, own, kim)
	say(kim, first, "kim")
	for _, text := range []string{"ann 1", "ann 2"} {
		say(ann, own, text)
		if again := send(ann, own, kim); again != first {
			t.Fatalf("a second copy, %s", again)
		}
	}
	rec, err := kim.Read(first)
	check(err)
	var got []string
	for _, branch := range rec.Branches() {
		for _, step := range rec.Timeline(branch).Steps[1:] {
			got = append(got, branch+" "+step.Reply.Text)
		}
	}
	if want := []string{"b1 shared", "b1 kim", "b2 shared", "b2 ann 1", "b2 ann 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if send(kim, first, ann) == own {
		t.Error("a stranger's steps went into a trusted session")
	}
}
