package harness

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"

	"retake/recordings"
)

// bodies stores an outside agent's requests as differences, without their secrets.
type bodies struct {
	secrets *secrets
	last    body // that of the last step
}

// A body is a request's parts, as sent and as stored.
type body struct{ sent, stored []string }

// store returns an offer's reply with its request, and that request as a base for the next.
func (b *bodies) store(o Offer) (*recordings.Reply, body) {
	next := body{sent: recordings.SplitRequest(string(o.Body))}
	request := &recordings.Request{Path: o.Path, Pieces: recordings.DiffRequest(b.last.sent, next.sent)}
	for i, piece := range request.Pieces {
		request.Pieces[i].Text = b.secrets.JSON(piece.Text)
	}
	next.stored, _ = request.Parts(b.last.stored) // masking keeps the count of parts
	hash := sha256.New()
	whole := bufio.NewWriter(hash) // which takes strings without a copy of each
	for _, part := range next.stored {
		_, _ = whole.WriteString(part)
	}
	_ = whole.Flush() // a hash never fails
	reply := *o.Reply
	reply.Request, reply.RequestHash = request, hex.EncodeToString(hash.Sum(nil))
	return &reply, next
}
