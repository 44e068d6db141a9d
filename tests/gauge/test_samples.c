/* Files from other codes behave as gauge/EXPECTED.tsv under NEARSIDE_SAMPLES says. */
#include "host/runtime/files.h"
#include "host/runtime/text.h"
#include "tests/support/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file, *outcome, *lattice, *plaquette, *link_trace, *checksum, *format;
} sample;

static const program_run *run_on(const sample *row, const char *launcher, const char *options)
{
    return run_shell("%s $nearside gauge '%s/%s' --json %s", launcher, sample_path("gauge").chars,
                     row->file, options);
}

static void check_result(const sample *row, const program_run *run)
{
    const json_t *result = result_of(run, 0), *extent = json_object_get(result, "lattice");
    unsigned lengths[4];
    for (size_t axis = 0; axis < 4; axis++)
        lengths[axis] = (unsigned)json_integer_value(json_array_get(extent, axis));
    assert_string_equal(nsd_extent_label(lengths).chars, row->lattice);
    assert_near(number_at(result, "plaquette"), strtod(row->plaquette, NULL), 1e-13);
    assert_near(number_at(result, "link_trace"), strtod(row->link_trace, NULL), 1e-13);
    assert_string_equal(text_at(result, "checksum"), row->checksum);
    const char *format = strncmp(row->format, "LIME", 4) == 0 ? "ildg" : row->format;
    assert_int_equal(strncasecmp(text_at(result, "format"), format, strcspn(format, " ,")), 0);
}

static void check_sample(const sample *row, const char *launcher)
{
    char options[64];
    snprintf(options, sizeof options, "--no-verify --lattice %s", row->lattice);
    const char *with_lattice = strchr(options, ' ');
    const program_run *run = run_on(row, launcher, "");
    if (strcmp(row->outcome, "read") == 0) {
        check_result(row, run);
    } else if (strcmp(row->outcome, "needs --lattice") == 0) {
        assert_refused(run, 2, "--lattice");
        check_result(row, run_on(row, launcher, with_lattice));
    } else if (strcmp(row->checksum, "mismatch") == 0) {
        assert_refused(run, 1, "checksum mismatch");
        check_result(row, run_on(row, launcher, options));
    } else {
        assert_refused(run, 1, "SU(3)");
        assert_refused(run_on(row, launcher, options), 1, "SU(3)");
    }
}

static void check_samples(const char *launcher)
{
    char *table;
    size_t bytes, checked = 0;
    assert_ok(nsd_read_file(sample_path("gauge/EXPECTED.tsv").chars, 1 << 20, &table, &bytes));
    char *rest = table;
    strsep(&rest, "\n");
    for (char *line; (line = strsep(&rest, "\n")) && *line; checked++) {
        const char *cells[7];
        for (size_t i = 0; i < NSD_COUNT_OF(cells); i++) {
            cells[i] = strsep(&line, "\t");
            assert_that(cells[i], "a row has only %zu cells", i);
        }
        puts(cells[0]);
        check_sample(
            &(sample){cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]},
            launcher);
    }
    assert_true(checked > 0);
    free(table);
}

static void in_one_process(void **state)
{
    (void)state;
    check_samples("");
}

static void on_two_ranks(void **state)
{
    (void)state;
    skip_unless(NSD_HAVE_MPI, "the build has no MPI");
    check_samples("$mpiexec -n 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_one_process),
        cmocka_unit_test(on_two_ranks),
    };
    require_samples();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
