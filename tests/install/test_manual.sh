# The installed man page and bash completion cover the program.
. "$(dirname "$0")/common.sh"
require groff
install_and_move
PATH=$prefix/bin:$PATH
. "$prefix/share/bash-completion/completions/nearside"

# What is offered for the last of these words, on one line.
offered() {
  COMP_WORDS=(nearside "$@") COMP_CWORD=$# COMPREPLY=()
  _nearside || true
  echo "${COMPREPLY[*]}"
}

mkdir fields && cd fields && touch field.ildg
assert_equal "$(offered ds)" dslash
assert_equal "$(offered dslash --prec)" --precision
assert_equal "$(offered dslash --precision d)" double
assert_equal "$(offered dslash --precision = s)" single
assert_equal "$(offered dslash --gauge '')" "unit random field.ildg"
assert_equal "$(offered dslash --lattice '')" ""
assert_equal "$(offered gauge --no-verify fie)" field.ildg
assert_equal "$(offered graph b)" bfs
assert_equal "$(offered bench s)" "solve schedule"
assert_equal "$(offered report fie)" field.ildg
assert_equal "$(offered run --schedule '')" "adaptive off"
assert_equal "$(offered run -- nearsid)" nearside
assert_equal "$(offered run -- prog fie)" field.ildg
assert_equal "$(offered nonsense --)" ""
assert_equal "$(PMI_SIZE=2 PMI_RANK=1 offered ds)" dslash "under a launcher, the offer"

groff -man -ww -Tascii -P-cbou -rLL=1000n "$prefix/share/man/man1/nearside.1" >page 2>warnings
assert_equal "$(<warnings)" "" "what groff warns of"
page=$(tr -s ' \n' ' ' <page)
assert_contains "$page" "nearside $version"

# The commands are taken from their definitions, so that one which the help leaves out is caught.
commands=$(sed -n 's/^const cli_command \([a-z]*\)_command = .*/\1/p' \
  "$source_folder"/{host/cli,bench,bench/report}/*.c)
assert_contains "$commands" dslash
for command in $commands; do
  help=$(nearside "$command" --help)
  assert_contains "$page" "$(tr -s ' \n' ' ' <<<"${help#Usage: }")"
  assert_contains " $(offered '') " " $command "
  assert_contains "$(offered "$command" --)" --trace
done

for variable in $(cd "$source_folder" && grep -rhoE '"NEARSIDE_[A-Z_]+"' host io partition bench); do
  [[ $page == *"${variable//\"/} "* ]] || fail "cmake/install/nearside.1.in lacks $variable"
done
