# Prints the lines of `abidiff --leaf-changes-only` that break a caller. A struct in the list
# `may_grow` may gain members after its last one; every other change is a break.
BEGIN {
    count = split(may_grow, names)
    for (i = 1; i <= count; i++)
        grows[names[i]] = 1
}
/ summary: / || /^$/ { next }
/^'struct .* changed:$/ {
    type = $2
    sub(/'$/, "", type)
    inserts = 0
    next
}
/^[^ ]/ { type = "" }
type in grows {
    if (/^  type size hasn't changed$/ || (/^  type size changed from/ && $7 > $5))
        next
    if (/^  [^ ]/)
        inserts = /^  [0-9]+ data member insertions?:$/
    # A member that is inserted before the end moves others, which is reported too.
    if (inserts)
        next
}
{ print type ":" $0 }
