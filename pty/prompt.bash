# Makes a bash into a line editor that runs nothing: Enter hands the line back
# through the script file and exits. The person's line then runs in the real
# shell, as a model's would.
set +o posix
unset ENV HISTFILE PROMPT_COMMAND PS0 TMOUT IGNOREEOF
PS1+='\[\e[1m\]$\[\e[m\] '

__retake_answer() {
	trap - EXIT
	((BASH_VERSINFO[0] > 3)) || printf '\033[?2004l'
	printf '\0%s\0%s\0' "$1" "$2" >&29
	exit 0 2>/dev/null
}
trap '__retake_answer end' EXIT

__retake_unfinished() {
	local continued='(^|[^\])(\\\\)*\\$' cut='unexpected EOF|end.of.file'
	[[ $1 =~ $continued && $1 != \#* ]] && return
	[[ $(LC_ALL=C "$BASH" -O extglob -n 2>&1 <<<"$1") =~ $cut ]] && return
	# Bash 3 says nothing of an open here-document, which alone would swallow this bracket.
	[[ $1 == *'<<'* ]] && "$BASH" -O extglob -n 2>/dev/null <<<"$1"$'\n)'
}

__retake_accept() {
	local line=$READLINE_LINE expanded
	if __retake_unfinished "$line"; then
		READLINE_LINE+=$'\n'
		READLINE_POINT=$((${#READLINE_LINE} * 4)) # the end, in bytes or characters
		return
	fi
	if [[ $line == *'!'[\!\$]* && $line != *$'\n'* && $line != \#* ]] && expanded=$(history -p -- "$line" 2>/dev/null); then
		line=$expanded
	fi
	__retake_answer line "$line"
}

# Before bash 4, a binding cannot see the line. So a macro ends it with a letter
# for its kind, cuts it, and pastes it into this function's read. If the line is
# unfinished, the macro goes on to paste it at the next prompt.
__retake_take() {
	IFS= read -erd $'\x1e' READLINE_LINE 2>/dev/null
	printf '\033[A\r\033[K'
	[[ $READLINE_LINE == *d ]] && __retake_answer draft "${READLINE_LINE%d}"
	READLINE_LINE=${READLINE_LINE%l}
	__retake_accept
}

for keymap in emacs vi-insert vi-command; do
	# Each of these would run a line here, unrecorded.
	for action in accept-line operate-and-get-next edit-and-execute-command vi-edit-and-execute-command insert-comment; do
		bind -m $keymap -u $action
	done
	# By way of a macro, since bind -x fails on the key that ends a search.
	bind -m $keymap '"\C-m": "\C-^"'
	bind -m $keymap '"\C-j": "\C-^"'
	bind -m $keymap -x '"\C-^": __retake_accept'
	bind -m $keymap -x '"\C-]": __retake_answer draft "$READLINE_LINE"'
done 2>/dev/null
for key in '\C-o' '\C-x\C-e' '\e#'; do # before bash 5, bind -u misses some
	bind -m emacs -r "$key"
done
bind 'set enable-bracketed-paste on'

if ((BASH_VERSINFO[0] < 4)); then
	end='\C-x1' cut='\C-x2' paste='\C-x3' enter='\C-x4' quote='\C-x5'
	take=$cut$enter$paste$enter
	for keymap in emacs vi-insert; do
		bind -m $keymap "\"$end\": end-of-line" "\"$cut\": unix-line-discard" "\"$paste\": yank" \
			"\"$enter\": accept-line" "\"$quote\": quoted-insert" \
			"\"\C-^\": \"${end}l$take$paste\C-h$quote\C-j\"" "\"\C-]\": \"${end}d$take\""
	done
	bind -m vi-command '"\C-^": "A\C-^"' '"\C-]": "A\C-]"'
	PROMPT_COMMAND='PROMPT_COMMAND=__retake_take' # not before the first prompt
	PS1+='\[\e[?2004h\]'
	unset end cut paste enter quote take
fi

# Completions take long to load, so that waits for the first Tab.
__retake_complete() {
	complete -r -D
	local file
	for file in {/usr,/usr/local,/opt/homebrew}/share/bash-completion/bash_completion; do
		if [[ -r $file ]]; then
			. "$file"
			__load_completion "$1" || _comp_load -- "$1"
			break
		fi
	done >/dev/null 2>&1
	complete -p -- "$1" >/dev/null 2>&1 && return 124 # try again
}
complete -D -F __retake_complete -o default -o bashdefault 2>/dev/null # bash 3 has no -D
unset keymap action key
