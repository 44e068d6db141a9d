# The program's streams, arguments, environment, exit status and signals pass through.
. "$(dirname "$0")/common.sh"
require perl

# Prints how a command ended, which a shell's status cannot tell.
ending() {
  perl -e 'system(@ARGV); print $? & 127 ? "signal " . ($? & 127) : "exit " . ($? >> 8)' "$@"
}

# await COMMAND...: until it succeeds, for a minute at most.
await() {
  for _ in {1..6000}; do
    "$@" && return
    sleep 0.01
  done
  fail "$* never held"
}

head -c 100000 "$nearside" >bytes
"$nearside" run -- cat <bytes 2>/dev/null | cmp - bytes
assert_ends 0 "$nearside" run -- printf '[%s]' '' 'a b' --help -- --trace
assert_equal "$out" '[][a b][--help][--][--trace]'
assert_ends 0 "$nearside" run printf '[%s]' --output x
assert_equal "$out" '[--output][x]'
assert_ends 42 "$nearside" run -- sh -c 'echo mine >&2; exit 42'
assert_equal "${err%%$'\n'*}" mine

variables() { "$@" env 2>/dev/null | grep -vE '^(_|OPENCL_LAYERS|NEARSIDE_RUN_.*|LD_LIBRARY_PATH|OCL_ICD_VENDORS|OCL_ICD_PLATFORM_SORT)=' | sort; }
assert_equal "$(variables "$nearside" run --counters PAPI_TOT_CYC --)" "$(variables)" "the environment"
assert_equal "$("$nearside" run --counters PAPI_TOT_CYC -- ls /proc/self/fd 2>/dev/null 7<bytes)" "$(ls /proc/self/fd 7<bytes)" \
  "the descriptors"

# shellcheck disable=SC2016
"$nearside" run --output closed.json -- sh -c 'for n in 0 1 2; do test ! -e /proc/$$/fd/$n || exit; done' <&- >&- 2>&-
assert_json closed.json '.context.exit_status == 0'

assert_ends 127 "$nearside" run -- no-such-program
assert_equal "$err" "nearside: cannot run no-such-program: No such file or directory"
assert_ends 126 "$nearside" run -- ./bytes
assert_ends 126 "$nearside" run -- "$scratch"

ulimit -c 0
for signal in SEGV TERM KILL; do
  capture ending "$nearside" run --output results.json -- sh -c "kill -$signal \$\$"
  assert_equal "$out" "signal $(kill -l $signal)"
  assert_json results.json ".context.signal == $(kill -l $signal) and .context.interrupted"
done

# Ignored and blocked signals are inherited as they are.
masks() {
  perl -MPOSIX -e '$SIG{$_} = "IGNORE" for split / /, shift; sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR2));
                   exec @ARGV' "$@" grep -E '^Sig(Ign|Blk)' /proc/self/status 2>/dev/null
}
for ignored in '' 'HUP PIPE CHLD XFSZ TSTP'; do
  assert_contains "$(masks "$ignored")" SigIgn
  assert_equal "$(masks "$ignored" "$nearside" run --)" "$(masks "$ignored")" "the signal masks"
done

# A signal to nearside goes to the program, which decides what it means.
for signal in TERM HUP USR1; do
  "$nearside" run -- perl -e "\$SIG{$signal} = sub { exit 5 }; open F, '>ready'; sleep 100" 2>/dev/null &
  await test -e ready
  rm ready
  kill -$signal $!
  assert_ends 5 wait $!
done

# A reader of standard error that has gone changes nothing.
assert_equal "$(ending perl -e 'pipe R, W; close R; open STDERR, ">&W"; exec @ARGV' \
  "$nearside" run -- sh -c 'exit 3')" "exit 3"

# The program does not outlive nearside.
"$nearside" run -- sh -c 'echo $$ >id; exec sleep 100' &
await test -s id
kill -KILL $!
has_ended() { ! grep -qs '^State:.[RS]' "/proc/$1/status"; }
await has_ended "$(<id)"
