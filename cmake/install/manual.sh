#!/bin/sh
# manual.sh PROGRAM OUTPUT: fills in nearside.1.in with the commands and options in PROGRAM's help.
set -eu
program=$1
output=$2

# Under a launcher only rank 0 prints. A leak in another library must not stop a sanitized build.
ask() {
  PMIX_RANK=0 LSAN_OPTIONS=detect_leaks=0 "$program" "$@"
}

# An option's value follows it after one space. Its help comes next, or on the next line.
help_to_roff() {
  awk '
    function escaped(text) { gsub(/\\/, "\\e", text); gsub(/-/, "\\-", text); return text }
    /^Usage: / { print ".SS \"" escaped(substr($0, 8)) "\""; next }
    /^  --/ {
      match($0, /^  [^ ]+( [^ ]+)?/)
      value = substr($0, length($1) + 4, RLENGTH - length($1) - 3)
      print ".TP\n\\fB" escaped($1) "\\fR" (value == "" ? "" : " \\fI" escaped(value) "\\fR")
      $0 = substr($0, RLENGTH + 1)
    }
    NF { sub(/^ +/, ""); print "\\&" escaped($0) }'
}

version=$(ask --version)
overview=$(ask --help)
commands=$(
  for command in $(echo "$overview" | awk '/^  [a-z]/ { print $1 }'); do
    ask "$command" --help || exit
  done
)
echo "$commands" | help_to_roff |
  sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/{r /dev/stdin' -e 'd;}' \
    "$(dirname "$0")/nearside.1.in" >"$output.part"
mv "$output.part" "$output"
