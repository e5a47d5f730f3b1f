#!/usr/bin/env bash
# A whole agent, to try retake wrap on. It speaks Chat Completions over plain
# HTTP, and has one tool.
export LC_ALL=C
task=${1:-Some invoices come due a day early. Find out why, and fix it.}
tools='[{"type":"function","function":{"name":"bash","parameters":{"type":"object","properties":{"command":{"type":"string"}}}}}]'
address=${OPENAI_BASE_URL:?run this under retake wrap} && address=${address#http://} && host=${address%%/*}

quote() { printf '%s\n' "$1" | tr -d '\000-\011\013-\037' | sed 's/[\\"]/\\&/g; s/$/\\n/' | tr -d '\n'; }

field() { # NAME JSON
  local pattern="\"$1\":"'"((\\.|[^"\\])*)"'
  [[ $2 =~ $pattern ]] && printf %b "$(printf %s "${BASH_REMATCH[1]}" | sed 's/\\"/"/g')"
}

ask() {
  local body="{\"model\":\"${MODEL:-demo}\",\"tools\":$tools,\"messages\":[$messages]}"
  exec 3<>"/dev/tcp/${host%:*}/${host#*:}"
  printf 'POST /%s/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s' "${address#*/}" ${#body} "$body" >&3
  tail -n 1 <&3
}

messages="{\"role\":\"user\",\"content\":\"$(quote "$task")\"}"
while answer=$(ask); [[ $answer =~ \"message\":(.*),\"finish_reason ]]; do
  reply=${BASH_REMATCH[1]}
  field content "$reply" && echo
  command=$(field command "$(field arguments "$reply")") || exit 0
  output=$(bash -c "$command" 2>&1)
  printf '$ %s\n%s\n\n' "$command" "$output"
  messages+=",$reply,{\"role\":\"tool\",\"tool_call_id\":\"$(field id "$reply")\",\"content\":\"$(quote "$output")\"}"
done
echo "$answer" >&2
exit 1
