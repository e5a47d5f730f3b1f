package pty

import "testing"

var pagings = map[string]string{ // "-" for none
	"less -N 'a b' c": "", "less $f": "cat $f", "zless a.gz": "zcat a.gz", "make 2>&1 | less -R": "make 2>&1",
	"a | b |& $PAGER": "a | b", "ls -R | more": "ls -R | cat", "git log -3": "git log -3", "man ls": "man ls",
	"less": "-", "git commit": "-", "git log >f": "-", "less f; rm f": "-", "less f &": "-", "less f | wc": "-",
}

func TestWhatACommandPages(t *testing.T) {
	for command, want := range pagings {
		got := "-"
		if paging := PagingOf(command); paging != nil {
			got = paging.Command
		}
		if got != want {
			t.Errorf("%s pages %q, want %q", command, got, want)
		}
	}
}

func FuzzPagingOf(f *testing.F) {
	for command := range pagings {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		paging := PagingOf(command)
		if paging != nil && (paging.Command == "") != (paging.script == "") {
			t.Errorf("%q gives %+v", command, paging)
		}
	})
}
