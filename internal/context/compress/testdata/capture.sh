#!/usr/bin/env bash
# Captures the output of real tools on small generated projects, passing and
# failing, as NAME.txt beside this script. Paths and addresses are replaced.
set -u
out=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
words=(parse render merge split encode decode index flush retry cache sort trim)
names=()
for verb in "${words[@]}"; do for noun in date path user token table; do names+=("${verb}_$noun"); done; done

project() { mkdir -p "$work/$1" && cd "$work/$1" || exit; }
capture() {
	local name=$1
	shift
	"$@" 2>&1 | sed -E "/^Looking in /d; s# -- /.*python3?\$##; s#$work#/project#g; s#$HOME#/home/user#g; s#/tmp/#/scratch/#g; s#https?://[^/ ]+#https://host.example#g" >"$out/$name.txt"
}

project go
printf 'module example/app\ngo 1.22\n' >go.mod
{
	printf 'package app\nimport "testing"\nvar broken = false\n'
	for n in "${names[@]}"; do
		printf 'func Test_%s(t *testing.T) { if broken && t.Name() == "Test_index_user" { t.Errorf("got Mar 1, want Feb 29") } }\n' "$n"
	done
} >app_test.go
capture go-pass go test -v ./...
sed -i 's/broken = false/broken = true/' app_test.go
capture go-fail go test -v ./...

project python
{
	echo 'import json, os'
	for n in "${names[@]}"; do
		printf 'def test_%s():\n    config = json.loads(os.environ.get("%s", "{}"))\n    assert config == {}\n' "$n" "$n"
	done
} >test_app.py
capture pytest-pass pytest -v -p no:cacheprovider
index_user='{"a": 1}' capture pytest-fail pytest -v -p no:cacheprovider
python3 -m venv env
capture pip-pass env/bin/pip install --no-cache-dir flask requests rich
mkdir broken && echo 'import no_such_helper' >broken/setup.py
capture pip-fail env/bin/pip install flask requests rich ./broken
printf 'def walk(node):\n    return visit(node)\ndef visit(node):\n    return walk(node + 1) if node < 40 else {}["leaf"]\nwalk(0)\n' >walk.py
capture python-trace python3 walk.py

project rust
cargo init -q --lib --name app --vcs none && cargo add -q regex serde_json
for n in "${names[@]}"; do
	printf '#[test]\nfn %s() {\n    assert_eq!(std::env::var("%s").unwrap_or_default(), "");\n}\n' "$n" "$n"
done >src/lib.rs
capture cargo-pass cargo test
index_user=stale RUST_BACKTRACE=1 capture cargo-fail cargo test

project node
echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node --test --test-reporter=spec"}}' >package.json
capture npm-install npm install --loglevel http --no-audit typescript express
{
	echo 'const test = require("node:test"), assert = require("node:assert");'
	for n in "${names[@]}"; do echo "test('can $n in any order', () => assert.equal(process.env.$n, undefined));"; done
} >app.test.js
capture npm-pass npm test
index_user=stale capture npm-fail npm test
for n in "${names[@]}"; do echo "export const $n: number = 1;" >"$n.ts"; done
capture tsc-pass npx tsc --noEmit --pretty --extendedDiagnostics ./*.ts
sed -i 's/= 1;/= "one";/' ./*.ts
capture tsc-fail npx tsc --noEmit --pretty ./*.ts

project c
for n in "${names[@]}"; do echo "int $n(void) { return 0; }" >"$n.c"; done
echo 'int merge_path(void) { int spare; return 0; }' >merge_path.c
printf 'CFLAGS = -O2 -Wall -Wextra -std=c11\nlibapp.a: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\tar rcs $@ $^\n' >Makefile
capture make-pass make
echo 'int index_user(void) { return zed; }' >index_user.c
capture make-fail make -B -k

project java
mkdir -p src/test/java
cat >pom.xml <<'POM'
<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
</project>
POM
for n in "${words[@]}"; do
	echo "public class ${n^}Test { @org.junit.Test public void works() { org.junit.Assert.assertEquals(null, System.getenv(\"${n}_user\")); } }" >"src/test/java/${n^}Test.java"
done
mvn -B -q test >/dev/null 2>&1
capture maven-pass mvn -B test
index_user=stale capture maven-fail mvn -B test -DtrimStackTrace=false

project git
git init -q -b main
git config user.name test && git config user.email test@example.com
for n in "${names[@]}"; do echo one >"${n}_notes.txt"; done
git add . && capture git-pass git commit -m start
seq 9 | tee -a ./*.txt >/dev/null && git commit -qam middle
git switch -qc other && sed -i '$a theirs' ./*.txt && git commit -qam theirs
git switch -q main && sed -i '1i ours' ./*.txt && echo ours >>index_user_notes.txt && git commit -qam ours
capture git-fail git merge other

project search
for verb in "${words[@]}"; do
	for n in "${names[@]::22}"; do echo "	result = lookup(context, \"$n\")"; done >"$verb.py"
done
capture grep-pass grep -rn lookup .
capture grep-fail grep -n lookup {parse,render,merge,split,encode,decode}.py missing.py {index,flush,retry,cache,sort,trim}.py
