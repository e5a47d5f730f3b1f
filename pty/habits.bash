# Gives a throwaway shell what the person's own terminal has.
if [[ ${SHELL##*/} == zsh ]]; then
	eval "$("$SHELL" -ic '
		print "\n#retake"
		for name value in "${(@kv)aliases}"; print -r "alias -- ${(qq)name}=${(qq)value}"
		for name in ${(k)parameters[(R)scalar*export*]}; print -r "export $name=${(qq)${(P)name}}"
		for name in nvm pyenv rbenv nodenv conda sdk; (( $+functions[$name] )) && print "__retake_has_$name=1"
	' | sed '1,/^#retake$/d')"
	# Bash cannot run zsh's functions, so the version managers give their own.
	[[ $__retake_has_nvm ]] && . "$NVM_DIR/nvm.sh" --no-use
	[[ $__retake_has_pyenv ]] && eval "$(pyenv init - --no-rehash bash)"
	[[ $__retake_has_rbenv ]] && eval "$(rbenv init - --no-rehash bash)"
	[[ $__retake_has_nodenv ]] && eval "$(nodenv init - --no-rehash bash)"
	[[ $__retake_has_conda ]] && . "${CONDA_EXE%/*/*}/etc/profile.d/conda.sh"
	[[ $__retake_has_sdk ]] && . "$SDKMAN_DIR/bin/sdkman-init.sh"
	# An alias of what only zsh has would hide a command that works.
	while IFS="=' " read -r _ __retake_name __retake_rest; do
		__retake_rest=${__retake_rest#\'}
		builtin type -- "${__retake_rest%%[ \']*}" || builtin unalias -- "$__retake_name"
	done <<<"$(builtin alias -p)"
elif [[ -r ~/.bashrc ]]; then
	. ~/.bashrc
else
	. ~/.bash_profile
fi </dev/null
