package experiment

import (
	"slices"
	"strings"
	"testing"

	"retake/internal/testenv"
	"retake/recordings"
)

func TestACopyImportsItsOwnEditableInstall(t *testing.T) {
	testenv.Need(t, "python3")
	r := newRig(t)
	r.runs(`python3 -m venv --without-pip .venv; mkdir src; echo n=1 >src/app.py; cd .venv/lib/*/site-packages; echo "$OLDPWD/src" >app.pth; cd -`)
	broken := r.log.Snapshot().Timeline("").State()
	r.runs("echo n=22 >src/app.py")
	outcome, err := r.lab.CheckAt(t.Context(), broken, `.venv/bin/python -c 'import app; assert app.n == 1'`)
	r.must(err)
	if outcome.Status != recordings.Passed {
		t.Errorf("got %+v", outcome)
	}
}

func TestSetuptoolsFinderNamesAnEditableFolder(t *testing.T) {
	r := newRig(t)
	r.runs(`d=lib/python3.13/site-packages; mkdir -p $d; echo "MAPPING: dict[str, str] = {'app': '/srv/work/app'}" >$d/__editable___app_1_0_finder.py`)
	if got := editableFolders(r.dir); !slices.Equal(got, []string{"/srv/work"}) {
		t.Errorf("got %q", got)
	}
}

func TestACommitVerifiesWhereGitKnowsNoUser(t *testing.T) {
	testenv.Need(t, "git")
	for _, confined := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			r := newRig(t, "f", "1\n")
			r.runs("git init -q -b main; git config user.useConfigOnly true; git add f; git commit -qm one")
			r.lab.Options.Shell.Env = slices.DeleteFunc(slices.Clone(r.lab.Options.Shell.Env), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
			if confined {
				r.confine()
			}
			r.verifies()
		})
	}
}
