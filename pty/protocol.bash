# The shell's half of the protocol. It arrives with the terminal on descriptor
# 2, the script file on 3 and the report file on 4; NONCE and TAG are filled in.
#
# Between commands the shell's own output goes nowhere, so prompts, traces and
# job notices never mix with a command's output. Our descriptors are above those
# that scripts pick, and low enough to survive ulimit -n.
exec 26>&5 27>&2 28>&4 29>&3 3>&- 4>&- 5>&- >/dev/null 2>&1
set +o history +o histexpand
history -s . # or bash 3 would refuse every later one
history -c
unset HISTFILE TMOUT MAILCHECK
ulimit -S -x TAG

__retake_mark() {
	builtin printf '\033]133;NONCE;%s;%s;%s\a' "$1" "$2" "$3" >&27
}

# Returns the status of the command before, so that $? is what one expects.
__retake_begin() {
	__retake_follow
	__retake_mark C "$1" 0
	builtin return "$2"
}

# Before bash 4, declare -p gives attributes only for variables that are named.
if ((BASH_VERSINFO[0] < 4)); then
	eval "__retake_variables() { builtin declare -p $(printf '"${!%s@}" ' {A..Z} _ {a..z}); }"
else
	__retake_variables() { builtin declare -p; }
fi

__retake_report() {
	builtin printf '\0%s\0%s\0' "${PWD-}" "${PATH-}"
	__retake_variables
	builtin printf '\0'
	builtin declare -f
	builtin printf '\0'
	builtin shopt -s
	builtin printf '\0'
	builtin alias -p
	builtin umask -p
	builtin printf '\0'
} >&28

# Bash does not notice that its folder was renamed, or removed and made anew,
# and its own pwd repeats what it believes.
__retake_follow() {
	[[ ${PWD-} -ef . ]] && builtin return
	builtin local OLDPWD
	builtin cd -- "$(/usr/bin/env -i pwd -P || builtin pwd)" && __retake_report
}

# Takes back what a person's command was lent.
__retake_repay() {
	[[ ${__retake_loan-} ]] || builtin return 0
	builtin eval "$__retake_loan"
	__retake_loan=
}

__retake_drop() {
	PATH=:$PATH:
	PATH=${PATH/:"$1":/:}
	PATH=${PATH#:} PATH=${PATH%:}
}

__retake_end() {
	builtin set -- "$1" "$?" "$2"
	builtin set +eu +o pipefail
	__retake_repay
	__retake_follow
	if [[ $3 == report ]]; then
		builtin hash -r # hash -p would redefine a name unseen
		__retake_report
	fi
	__retake_mark D "$1" "$2"
}

readonly -f __retake_mark __retake_begin __retake_variables __retake_report __retake_follow __retake_repay __retake_drop __retake_end

# Under set -e a failure ends the command, not the shell. Each return fails in
# its caller and springs the trap again, until no function or file is left.
# Bash 3 ignores the number, and returns the status of the command before.
# It would also go on after ctrl+c, so that takes the same way out.
set -o errtrace
trap '{
	__retake_status=$?
	if [[ $BASH_SUBSHELL == 0 && ($- == *e* || $BASH_VERSINFO == 3 && $__retake_status == 130) ]]; then
		[[ -z ${BASH_SOURCE-} ]] || (exit $__retake_status) || return $__retake_status
		set +e
	fi
} 2>/dev/null' ERR
trap '{ __retake_repay; __retake_report; } 2>/dev/null' EXIT
