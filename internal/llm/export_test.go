package llm

import (
	"errors"
	"time"
)

// Hasten shortens the waits between tries.
func (c *Client) Hasten() *Client {
	c.backoff = time.Microsecond
	return c
}

// Unhurried lets a busy test server take its time over the end of a response.
func (c *Client) Unhurried() *Client {
	c.linger = time.Minute
	return c
}

// EncodeAndHash also returns the hash that the encoder kept up.
func (e *Encoder) EncodeAndHash(req Request) ([]byte, string) {
	sent := e.encode(req)
	return sent.body, sent.hash
}

// IsProviderError reports whether err is the provider's doing, and not the user's or ours.
func IsProviderError(err error) bool {
	return errors.As(err, new(*Error)) || errors.As(err, new(*TooLongError)) || errors.As(err, new(*AdaptError))
}
