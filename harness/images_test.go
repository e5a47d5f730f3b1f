package harness_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/recordings"
)

func look(path string) llmtest.Reply { return llmtest.Call("read", map[string]string{"path": path}) }

// shows sends a message and waits for its turn. The rig checks each request's hash at the end.
func (r *rig) shows(send harness.Send) {
	r.do(send)
	r.ends(recordings.Done)
}

func TestImagesReachTheModelByEachAPI(t *testing.T) {
	t.Parallel()
	shot, wide := testenv.PNG(900, 600), testenv.PNG(4000, 20)
	for _, api := range []string{"chat", "responses", "messages"} {
		r := auto(t, look("shot.png"), say("Red and blue."), say("Still."))
		r.options.Settings.API = api
		r.reopen()
		r.write("shot.png", shot)
		r.shows(harness.Send{Text: "Why is @shot.png wrong?", Images: []recordings.Image{{Name: "wide", Data: []byte(wide)}}})
		r.write("shot.png", "gone")
		r.reopen()
		r.does("Again.")
		images := r.lastRequest().Images()
		if len(images) != 3 || string(images[1].Data) != shot || string(images[2].Data) != shot {
			t.Fatalf("by %s, the model got %d images, or other ones", api, len(images))
		}
		r.modelHeard("[image: wide, 2000x10]", "[image: shot.png, 900x600]")
		stored := r.timeline().Steps[1].Actions[0].Result.Images[0]
		if stored.Data != nil || r.Status().Tokens < 2*900*600/750 {
			t.Errorf("the log holds %d of its bytes, and the window %d tokens", len(stored.Data), r.Status().Tokens)
		}
	}
}

func TestABadImageChangesNothing(t *testing.T) {
	t.Parallel()
	r := auto(t, look("cut.png"), say("It is damaged."))
	r.write("cut.png", testenv.PNG(300, 200)[:90])
	before := len(r.log.Snapshot().Events)
	err := r.try(harness.Send{Text: "see @cut.png"})
	if err == nil || !strings.Contains(err.Error(), "cut.png") || len(r.log.Snapshot().Events) != before {
		t.Errorf("the error is %v, or something was logged", err)
	}
	r.does("Read it yourself.")
	r.modelHeard("cannot use the image cut.png")
}

func TestAModelThatCannotSeeIsToldSo(t *testing.T) {
	t.Parallel()
	for said, status := range map[string]int{
		"Invalid content type. image_url is only supported by certain models.":    http.StatusBadRequest,
		"No endpoints found that support image input":                             http.StatusNotFound,
		"image input is not supported - hint: you may need to provide the mmproj": http.StatusInternalServerError,
		"messages[1]: unknown variant `image_url`, expected `text`":               http.StatusBadRequest,
	} {
		r := auto(t, llmtest.Raw(status, fmt.Sprintf(`{"error":{"message":%q}}`, said)), say("I cannot."))
		r.write("a.png", testenv.PNG(8, 8))
		r.shows(harness.Send{Text: "@a.png"})
		r.modelHeard("This model cannot see images")
		if len(r.lastRequest().Images()) > 0 {
			t.Errorf("after %q, the image was sent again", said)
		}
	}
}

func TestAnImageAgesAndCanBeRecalled(t *testing.T) {
	t.Parallel()
	var replies []llmtest.Reply
	for range 12 {
		replies = append(replies, look("a.png"))
	}
	r := auto(t, append(replies, say("Seen."), llmtest.Call("recall", map[string]int{"step": 1}), say("Again."))...)
	r.options.Settings.ContextWindow = 16_000
	r.reopen()
	r.write("a.png", testenv.PNG(1200, 1000))
	r.does("Watch it.")
	r.modelHeard("[1 image omitted: recall step=1]\n[image: a.png, 1200x1000]")
	kept := len(r.lastRequest().Images())
	if kept < 1 || kept > 7 {
		t.Errorf("the window holds %d images", kept)
	}
	r.does("And the first?")
	if recalled := r.timeline().Steps[14].Actions[0].Result; len(recalled.Images) != 1 {
		t.Errorf("recall gave %+v", recalled)
	}
}

func TestARequestHoldsAtMostAHundredImages(t *testing.T) {
	t.Parallel()
	r := auto(t, say("Many."))
	var send harness.Send
	for i := range 101 {
		send.Images = append(send.Images, recordings.Image{Name: fmt.Sprint("frame", i), Data: []byte(testenv.PNG(2+i, 2))})
	}
	r.shows(send)
	r.modelHeard("[the image frame0 is no longer shown]")
	if sent := len(r.lastRequest().Images()); sent != 97 {
		t.Errorf("%d were sent", sent)
	}
}

func TestAnEditedMessageKeepsTheImagesThatItNames(t *testing.T) {
	t.Parallel()
	r := auto(t, say("One."), say("Two."))
	a := testenv.PNG(8, 8)
	r.write("a.png", a)
	r.write("b.png", testenv.PNG(9, 9))
	r.shows(harness.Send{Text: "@a.png @b.png"})
	r.do(harness.Edit{Step: 1, Part: harness.PartMessage, Text: "only @a.png"})
	r.does("Go on.")
	images := r.lastRequest().Images()
	if len(images) != 1 || !slices.Equal(images[0].Data, []byte(a)) {
		t.Errorf("the model got %d images", len(images))
	}
}
