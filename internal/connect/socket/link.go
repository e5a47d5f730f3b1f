package socket

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"time"

	"retake/harness"
	"retake/internal/release"
	"retake/recordings"
)

// patience is how long a server may take to say hello.
const patience = 5 * time.Second

// A link is one connection to a server. Closing it cancels its calls.
type link struct{ *rpc.Client }

func connect(path string) (link, error) {
	conn, err := dial(path)
	if err != nil {
		return link{}, harness.ErrClosed
	}
	return link{rpc.NewClient(conn)}, nil
}

// call makes a call, and closes the link if ctx ends first.
func (l link) call(ctx context.Context, method string, args, reply any) error {
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	err := l.Call("retake."+method, args, reply)
	switch {
	case err == nil, errors.As(err, new(rpc.ServerError)):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return harness.ErrClosed
}

// A peer is a server that has said hello.
type peer struct {
	Hello
	path string
}

// peers returns the servers of a session.
func peers(ctx context.Context, store recordings.Store, id string) (found []peer, _ error) {
	for _, path := range sockets(store)[id] {
		hello, err := greet(ctx, path)
		switch {
		case errors.Is(err, harness.ErrClosed):
		case errors.Is(err, context.DeadlineExceeded):
			return nil, fmt.Errorf("the retake that runs session %s does not answer; if it is suspended, bring it back with fg", id)
		case err != nil:
			return nil, err
		case hello.Version != release.Version():
			return nil, fmt.Errorf("session %s is running in %w, %s, and this is %s; use that version, or quit it and resume the session",
				id, ErrVersion, hello.Version, release.Version())
		default:
			found = append(found, peer{hello, path})
		}
	}
	return found, nil
}

func greet(ctx context.Context, path string) (hello Hello, _ error) {
	link, err := connect(path)
	if err != nil {
		return hello, err
	}
	defer link.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = link.call(ctx, "Hello", true, &hello)
	return hello, err
}
