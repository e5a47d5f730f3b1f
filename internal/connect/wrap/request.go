package wrap

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"retake/internal/llm"
)

// maxBody bounds what is unpacked in order to be read.
const maxBody = 128 << 20

// A Request is one of the agent's, on its way to a [Source].
type Request struct {
	HTTP *http.Request // addressed to the upstream, with its body
	Path string        // below the proxy's address
	Wire llm.Wire      // nil unless it asks a model

	raw     []byte // as sent, perhaps packed
	once    sync.Once
	reading Reading
	err     error
}

// A Reading is what a request for a model says.
type Reading struct {
	llm.Request
	Streamed bool
	Body     []byte // unpacked
}

// Read parses the request, once. That takes a few milliseconds, which a live answer does not wait for.
func (r *Request) Read() (Reading, error) {
	r.once.Do(func() {
		r.reading.Body = r.raw
		if encoding := r.HTTP.Header.Get("Content-Encoding"); encoding != "" {
			r.reading.Body, r.err = unpackAll(encoding, r.raw)
		}
		if r.err == nil {
			r.reading.Request, r.reading.Streamed, r.err = r.Wire.ReadRequest(r.reading.Body)
		}
	})
	return r.reading, r.err
}

// hopByHop are the headers that belong to one connection.
var hopByHop = []string{"Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect"}

func endToEnd(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range hopByHop {
		header.Del(name)
	}
	return header
}

// outgoing returns the agent's request as the upstream gets it, but for its body.
func outgoing(in *http.Request, target *url.URL) *http.Request {
	out := (&http.Request{Method: in.Method, URL: target, Header: endToEnd(in.Header)}).WithContext(in.Context())
	if out.Header["User-Agent"] == nil {
		out.Header.Set("User-Agent", "") // or net/http adds its own
	}
	password, given := target.User.Password()
	if given && out.Header.Get("Authorization") == "" {
		out.SetBasicAuth(target.User.Username(), password)
	}
	return out
}

func (r *Request) readBody(in *http.Request) error {
	body := bytes.NewBuffer(make([]byte, 0, min(max(0, in.ContentLength), maxBody)+bytes.MinRead))
	_, err := body.ReadFrom(in.Body)
	r.setBody(body.Bytes())
	return err
}

func (r *Request) setBody(body []byte) {
	r.raw, r.HTTP.ContentLength = body, int64(len(body))
	r.HTTP.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.HTTP.Body, _ = r.HTTP.GetBody()
	if r.HTTP.Header["Idempotency-Key"] == nil {
		// With this empty header, which is not sent, net/http repeats a request whose kept connection had closed.
		r.HTTP.Header["Idempotency-Key"] = nil
	}
}

// again returns the same request, to be sent once more.
func (r *Request) again(ctx context.Context) *Request {
	other := &Request{HTTP: r.HTTP.Clone(ctx), Path: r.Path, Wire: r.Wire}
	other.setBody(r.raw)
	other.once.Do(func() { other.reading, other.err = r.Read() })
	return other
}

// with returns the same request with another body, which is not packed.
func (r *Request) with(ctx context.Context, body []byte) *Request {
	other := &Request{HTTP: r.HTTP.Clone(ctx), Path: r.Path, Wire: r.Wire}
	other.HTTP.Header.Del("Content-Encoding")
	other.HTTP.Header.Del("Idempotency-Key")
	other.setBody(body)
	return other
}

var errUnreadable = errors.New("an encoding that retake cannot read")

// unpack undoes a Content-Encoding. It reads no further ahead than it must.
func unpack(encoding string, packed io.Reader) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(packed), nil
	case "gzip":
		return gzip.NewReader(packed)
	case "deflate":
		return zlib.NewReader(packed)
	case "br":
		return io.NopCloser(brotli.NewReader(packed)), nil
	case "zstd":
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("%w: %q", errUnreadable, encoding)
}

func unpackAll(encoding string, packed []byte) ([]byte, error) {
	reader, err := unpack(encoding, bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(reader, maxBody))
	return body, errors.Join(err, reader.Close())
}
