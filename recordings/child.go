package recordings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ChildID returns the id of a session's child n, counted from 1. A log names
// its children only by number, so it can be copied under another id.
func ChildID(parent string, n int) string { return parent + "-" + strconv.Itoa(n) }

// ParentOf parts a child's id. For any other session, n is 0.
func ParentOf(id string) (parent string, n int) {
	parent, number, _ := strings.Cut(id, "-")
	n, _ = strconv.Atoi(number)
	if n < 1 || ChildID(parent, n) != id {
		return id, 0
	}
	return parent, n
}

// Child returns the number of the child that the call was given to, or 0.
func (a *Action) Child() int {
	if a.Started == nil {
		return 0
	}
	return a.Started.Call.Child
}

// Children returns the numbers of the children that the log names, on any branch.
func (r *Recording) Children() (numbers []int) {
	for _, e := range r.Events {
		if e.Call != nil && e.Call.Child > 0 {
			numbers = append(numbers, e.Call.Child)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Child reads child n as it is now. Only a stored session has its children.
func (r *Recording) Child(n int) (*Recording, error) {
	id := ChildID(r.ID, n)
	if r.dir == "" {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return readFolder(ChildID(r.dir, n), id)
}

// NewChild starts a child's session beside the log's own, with the same origin.
func (l *Log) NewChild(readOnly bool) (child *Log, n int, err error) {
	rec := l.Snapshot()
	origin := Session{Version: rec.Session().Version, Workspace: rec.Session().Workspace, ReadOnly: readOnly}
	n = slices.Max(append(rec.Children(), 0)) + 1
	if rec.dir == "" {
		return NewLog(ChildID(rec.ID, n), origin), n, nil
	}
	// Attempts on other branches take numbers too, even from other processes.
	for ; ; n++ {
		err := os.Mkdir(ChildID(rec.dir, n), 0o700)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			child, err = createIn(ChildID(rec.dir, n), ChildID(rec.ID, n), origin)
		}
		return child, n, err
	}
}

// Family returns the ids of a session's stored children, and then its own.
func (s Store) Family(id string) ([]string, error) {
	ids, err := s.IDs()
	ids = slices.DeleteFunc(ids, func(other string) bool {
		parent, n := ParentOf(other)
		return n == 0 || parent != id
	})
	return append(ids, id), err
}

// Spent sums the usage of every branch. It is nil if no request was made.
func (r *Recording) Spent() (sum *Usage) {
	for _, e := range r.Events {
		if u := e.Usage(); u != nil {
			sum = cmp.Or(sum, &Usage{})
			sum.Add(u)
		}
	}
	return sum
}

// Add takes in what another request cost. More may be nil.
func (u *Usage) Add(more *Usage) {
	if more == nil {
		return
	}
	u.Input += more.Input
	u.Cached += more.Cached
	u.CacheWrites += more.CacheWrites
	u.Output += more.Output
	u.Estimated = u.Estimated || more.Estimated
	if more.Cost != nil {
		u.Cost = new(*cmp.Or(u.Cost, new(0.0)) + *more.Cost)
	}
}
