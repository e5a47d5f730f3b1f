# A lifeline runs this to end the terminal session $1, however retake dies.
# A job that left the session still has the tag $2.
session=$1 tag=$2 terminal=$3
# Without /proc, nothing lists a session, only who is on its terminal. That
# lasts while descriptors 3 and 4 keep the terminal and the shell alive.
[ -r /proc/self/stat ] || groups=$(ps -o pgid= -t "$terminal")
exec 3>&- 4>&-
signal() {
	for group in $groups; do
		kill -s "$1" -- "-$group"
	done
	[ -r /proc/self/stat ] || return
	for process in /proc/[0-9]*; do
		read -r stat <"$process/stat" || continue
		set -- "$1" ${stat##*) }
		[ "$5" != "$session" ] || kill "-$1" "${process#/proc/}"
	done
	for limits in $(grep -l "^Max file locks  *$tag " /proc/[0-9]*/limits); do
		process=${limits%/limits}
		kill "-$1" "${process#/proc/}"
	done
}
signal TERM
sleep 1
signal KILL
