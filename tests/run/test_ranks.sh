# mpiexec may be outside or inside the command, and MPI is left to the program.
. "$(dirname "$0")/common.sh"
((have_mpi)) || { echo "skipped: this needs MPI" && exit 77; }

cat >ranks.c <<'END'
#include <mpi.h>
#include <stdio.h>
#undef main
int tenant(int argc, char **argv);
int main(int argc, char **argv)
{
    int rank, size;
    char step[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    sprintf(step, "launch=%d", 10 * size + rank);
    return tenant(2, (char *[]){"", step}) | MPI_Finalize();
}
END
quietly "$mpicc" -Dmain=tenant -DCL_TARGET_OPENCL_VERSION=120 -I"$opencl_includes" ranks.c \
  "$source_folder/tests/run/tenant.c" "$loader" -o ranks
bumps='(.results[] | select(.name == "bump") | .launches)'
spans='[.traceEvents[] | select(.name == "bump")]'
# PoCL's cache must hold the kernels first, as it races between ranks.
assert_ends 0 "$nearside" run -- "$tenant" launch=1

assert_ends 0 "$nearside" run --output all.json --trace all.trace -- "$mpiexec" -n 2 ./ranks
assert_equal "$(sort <<<"$out" | xargs)" "last 2086 last 2088"
assert_contains "$err" "ranks (2 processes)"
assert_json all.json "$bumps == 41 and .context.ranks == 2 and ([.processes[].rank] | sort) == [0, 1]"
assert_json all.trace "$spans | group_by(.pid) | map(length) | sort == [20, 21]"
assert_json all.trace '[.traceEvents[] | select(.name == "process_name").args.name] | sort ==
  ["ranks, rank 0", "ranks, rank 1"]'

assert_ends 0 "$mpiexec" -n 2 "$nearside" run --output own.json --trace own -- ./ranks
assert_equal "$(sort <<<"$out" | xargs)" "last 2086 last 2088"
assert_contains "$err" "rank 1 wrote own.rank1.json"
assert_json own.json "$bumps == 20 and .context.rank == 0"
assert_json own.rank1.json "$bumps == 21 and .context.rank == 1"
assert_json own "$spans | length == 20"
assert_json own.rank1 "$spans | length == 21"
