#!/bin/bash
# Repeats the calls of a session that retake recorded. They follow these functions.

__script=$(cd "$(dirname "$0")" && pwd)/${0##*/} __done=${1:-0} __state=${2:-} __count=0
set -m -- # each job gets a process group, as in a terminal
exec </dev/null
if [[ -z $__state ]]; then
	__state=$(mktemp -d) && mkfifo "$__state/silence" && cd /app || exit
fi

# __next says whether a line is still to do. A command may end the shell; a new
# one then goes on after it.
__next() {
	trap 'exec bash "$__script" "$__count" "$__state"' EXIT
	((++__count > __done))
}

# __start TERMINAL COMMAND runs a command beside the script.
__start() {
	local __saved=$__state/$1.state
	(
		trap '{ export -p | sed "s/^declare -x/export/"; declare -f; printf "cd %q\n" "$PWD"; } >"$__saved"' EXIT
		[[ ! -e $__saved ]] || . "$__saved"
		eval "$2"
	) <>"$__state/silence" &
	echo $! >"$__state/$1.pid"
}

# __move TERMINAL gives it the command that runs in main.
__move() { mv "$__state/main.pid" "$__state/$1.pid"; }

__signal() { kill "-$1" -- "-$(<"$__state/$2.pid")" 2>/dev/null; }
__running() { kill -0 "$(<"$__state/$1.pid")" 2>/dev/null; }

# __wait TERMINAL [SECONDS] waits for its command to end.
__wait() {
	local __ticks=0
	while __running "$1"; do
		[[ -z ${2:-} ]] || ((__ticks++ < $2 * 20)) || return 0
		sleep 0.05
	done
	if [[ $1 == main && -e $__state/main.state ]]; then
		. "$__state/main.state"
		rm "$__state/main.state"
	fi
}

__interrupt() { __signal INT "$1" || :; }

__stop() {
	local __name
	for __name in INT TERM KILL; do
		if __running "$1"; then __signal $__name "$1" || :; fi
		__wait "$1" 1
	done
}

# __open PATH sets its caller's __path, __text and __end.
__open() {
	__path=${1/#\~\//$HOME/} __text='' __end=$'\n'
	[[ ! -f $__path ]] || IFS= read -rd '' __text <"$__path" || :
	[[ $__text != *$'\r\n'* ]] || __end=$'\r\n'
}

# __write PATH CONTENT keeps the file's line ends and byte order mark.
__write() {
	local LC_ALL=C __path __text __end __new=$2 __mark=$'\xef\xbb\xbf'
	__open "$1"
	[[ $__end == $'\n' ]] || { __new=${__new//$'\r\n'/$'\n'} && __new=${__new//$'\n'/$__end}; }
	[[ $__text != "$__mark"* ]] || __new=$__mark${__new#"$__mark"}
	mkdir -p -- "$(dirname -- "$__path")" && printf %s "$__new" >"$__path"
}

__edit_all() { __all=1 __edit "$@"; }

# __edit PATH OLD NEW [OLD] replaces whichever old text the file has.
__edit() {
	local LC_ALL=C __path __text __end __old __new=$3
	__open "$1"
	[[ $__end == $'\n' ]] || { __new=${__new//$'\r\n'/$'\n'} && __new=${__new//$'\n'/$__end}; }
	for __old in "$2" "${@:4}"; do
		__old=${__old//$'\r\n'/$'\n'} && __old=${__old//$'\n'/$__end}
		if [[ $__text == *"$__old"* ]]; then
			if [[ -n ${__all:-} ]]; then __text=${__text//"$__old"/"$__new"}; else __text=${__text/"$__old"/"$__new"}; fi
			printf %s "$__text" >"$__path"
			return
		fi
	done
	echo "solve.sh: $__path does not hold the text that the session replaced" >&2
}
