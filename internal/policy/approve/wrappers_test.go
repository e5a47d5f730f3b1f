package approve

import "testing"

func TestAllowRulesSeeThroughWrappers(t *testing.T) {
	c := workspace(t)
	c.Redefined = func(name string) bool { return name == "ionice" }
	allowed := rules(t, "shell(go test *)", "shell(CI=1 make)", "shell(timeout 5 ./slow)")
	for command, want := range map[string]bool{
		"timeout 60 go test ./...": true, "timeout -k 5 --signal=INT -v 1m go test": true, "nice -n10 stdbuf -oL go test": true,
		"nice -n 5 -- go test": true, "/usr/bin/time -v go test": true, "nohup go test": true, "command go test": true,
		"env CI=1 make": true, "CI=1 nice make": true, "timeout 5 ./slow": true, "nice timeout 5 ./slow": true, "timeout 5 cat a.txt": true,

		"timeout 5 rm a.txt": false, "timeout $T go test": false, "timeout * go test": false, "timeout 5": false,
		"timeout -s go test rm a.txt": false, "nice -n": false, "env GOFLAGS=-x go test": false, "nice CI=1 make": false,
		"env -C .. go test": false, "env -S 'rm a.txt' go test": false, "env": false, "env LANG=C": false, "./timeout 5 go test": false,
		"/usr/bin/time -o a.txt go test": false, "ionice go test": false, "sudo go test": false, "xargs go test": false,
		"nohup cat a.txt": false, "timeout 5 cat ../other/note": false, "nice cd src && cat ../a.txt": false, "timeout 5 $x": false,
	} {
		if got := Allows(allowed, shell(command), c); got != want {
			t.Errorf("%q: allowed is %v", command, got)
		}
	}
	if ok, why := ReadOnly(shell("timeout 5 nice grep x a.txt"), c); !ok {
		t.Errorf("a wrapped reader asks: %s", why)
	}
	if got := Suggest(shell("timeout 60 go vet ./..."), c); got != "shell(go vet *)" {
		t.Errorf("the suggestion is %s", got)
	}
}

func TestDenyRulesSeeThroughWrappers(t *testing.T) {
	c := workspace(t)
	denied := rules(t, "shell(git push)", "edit(vendor/)", "shell(scripts/deploy)")
	for _, command := range []string{
		"timeout -s KILL 5 git push", "ionice -c3 nice git push", "taskset 1 git push", "gtimeout 5 rm vendor/v.go", "chrt -i 0 sh -c 'git push'",
		"env -S 'git push'", "flock lock -c 'git push'", "script -qc 'git push' /dev/null", "cd src && nice ../scripts/deploy",
	} {
		if _, ok := Denies(denied, shell(command), c); !ok {
			t.Errorf("%q is not denied", command)
		}
	}
}
