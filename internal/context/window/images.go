package window

import (
	"slices"

	"retake/internal/llm"
	"retake/recordings"
)

// No request has more of images than this. Anthropic takes 100, and Gemini 20 MB
// in all, of which base64 wastes a quarter.
const (
	mostImages     = 100
	mostImageBytes = 12 << 20
)

// addUser renders a person's message. Its images last until a summary covers them.
func (w *Window) addUser(m *recordings.Message, step int) {
	entry := Entry{Message: &llm.Message{Role: llm.User, Content: m.Text}, Kind: KindUser, Step: step}
	for _, image := range m.Images {
		if w.summarised(step) {
			addLine(entry.Message, noLongerShown(image))
		} else {
			addLine(entry.Message, "[image: "+image.String()+"]")
			entry.Images = append(entry.Images, image)
		}
	}
	w.add(entry)
}

func noLongerShown(image recordings.Image) string {
	return "[the image " + image.Name + " is no longer shown]"
}

func addLine(m *llm.Message, line string) {
	if m.Content != "" {
		m.Content += "\n"
	}
	m.Content += line
}

// ImagesOf returns those that the result of call n of a step still shows. They go when its text does.
func (w *Window) ImagesOf(step *recordings.Step, n int) []recordings.Image {
	result := step.Actions[n-1].Result
	_, masked := w.Mask(step.N, n, recordings.PartResult)
	if result == nil || masked {
		return nil
	}
	return result.Images
}

// ImageTokens estimates what images add to a request.
func (w *Window) ImageTokens(images []recordings.Image) (tokens int) {
	if w.blind {
		return 0
	}
	for _, image := range images {
		tokens += llm.ImageTokens(image.Width, image.Height)
	}
	return tokens
}

// A cut is an entry's message without so many of its first images.
type cut struct {
	message *llm.Message
	skipped int
}

// illustrated returns the messages with their images' bytes. Only a request
// needs those, and the next one reuses them.
func (w *Window) illustrated() []*llm.Message {
	messages, loaded := slices.Clone(w.messages), map[cut]*llm.Message{}
	excess := w.excessImages()
	for i, e := range w.Entries {
		if len(e.Images) == 0 {
			continue
		}
		c := cut{e.Message, min(excess, len(e.Images))}
		excess -= c.skipped
		messages[i] = w.loaded[c]
		if messages[i] == nil {
			messages[i] = w.load(e, c.skipped)
		}
		loaded[c] = messages[i]
	}
	w.loaded = loaded
	return messages
}

func (w *Window) load(e Entry, skipped int) *llm.Message {
	m := *e.Message
	for _, image := range e.Images[:skipped] {
		addLine(&m, noLongerShown(image))
	}
	for _, image := range e.Images[skipped:] {
		data, err := w.timeline.ImageData(image)
		if err != nil {
			addLine(&m, noLongerShown(image))
			continue
		}
		m.Images = append(m.Images, llm.Image{MediaType: image.MediaType, Data: data})
	}
	return &m
}

// excessImages returns how many of the oldest images do not fit a request. They
// go several at a time, since each going forfeits the provider's cache.
func (w *Window) excessImages() int {
	const batch = 4
	all, fit, size := 0, 0, 0
	for _, e := range slices.Backward(w.Entries) {
		for _, image := range slices.Backward(e.Images) {
			all, size = all+1, size+image.Size
			if all <= mostImages && size <= mostImageBytes {
				fit = all
			}
		}
	}
	return (all - fit + batch - 1) / batch * batch
}
