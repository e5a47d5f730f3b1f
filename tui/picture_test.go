package tui

import (
	"testing"

	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
)

func TestAnImageIsAttachedAndInspected(t *testing.T) {
	ui := start(t, replies(llmtest.Call("read", `{"path":"more.png"}`), llmtest.Say("Red and blue.")))
	ui.Write("cut.png", testenv.PNG(60, 40)[:70])
	ui.Write("shot.png", testenv.PNG(60, 40))
	ui.Write("more.png", testenv.PNG(30, 20))
	ui.Enter("@cut.png what?").Sees("cannot use the image cut.png", "@cut.png what?")
	ui.Press("ctrl+u").Enter("@shot.png what?").Sees("image: shot.png, 60x40", "image: more.png, 30x20", "Red and blue.").Idle()
	ui.Press("tab", "g", "enter").Sees("▀▀▀▀▀▀▀▀")
}
