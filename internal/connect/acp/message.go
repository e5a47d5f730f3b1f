package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// messageOf joins a prompt's blocks. A resource is named where it stands, as
// with @ in the interface, and its text follows the person's words.
func messageOf(blocks []sdk.ContentBlock, setup agent.Setup) (message harness.Send, err error) {
	attach := func(name, encoded string) error {
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return fmt.Errorf("the image %s is not in base64: %w", name, err)
		}
		message.Images = append(message.Images, recordings.Image{Name: name, Data: data})
		return nil
	}
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			message.Text += block.Text.Text
		case block.ResourceLink != nil:
			message.Text += mention(message.Text, nameOf(block.ResourceLink.Uri, setup.Workspace))
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			name := nameOf(resource.Uri, setup.Workspace)
			message.Text += mention(message.Text, name)
			message.Quoted += "\n\n" + name + "\n" + fenced(resource.Text)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			resource := block.Resource.Resource.BlobResourceContents
			err = attach(path.Base(resource.Uri), resource.Blob) // the session refuses what is no image
		case block.Image != nil:
			err = attach("attached", block.Image.Data)
		default:
			err = errors.New("a prompt may hold only text, images and resources")
		}
		if err != nil {
			return message, err
		}
	}
	line := strings.TrimSpace(message.Text)
	message.Text, err = setup.Expand(line)
	if message.Text != line {
		message.Typed = line
	}
	return message, err
}

func mention(before, name string) string {
	if before == "" || strings.HasSuffix(before, " ") {
		return "@" + name + " "
	}
	return " @" + name + " "
}

// nameOf returns a file's path, from the workspace if it is inside, with any lines as in a.go#L3:9.
func nameOf(uri, workspace string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	name, _ := realpath.Within(workspace, address.Path)
	return strings.TrimSuffix(name+"#"+address.Fragment, "#")
}

// isEmpty reports whether a message only lets a paused turn go on.
func isEmpty(m harness.Send) bool { return m.Text == "" && len(m.Images) == 0 }
