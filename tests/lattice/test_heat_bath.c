/* The heat bath against theory and published values. Plaquettes are measured on the host. */
#include "tests/support/support.h"

#include <nearside/heat_bath.h>
#include <nearside/kernel.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t skipped, count;
    double sum, last;
} average;

static void add_step(void *context, uint64_t step, double plaquette)
{
    average *mean = context;
    mean->last = plaquette;
    mean->sum += step > mean->skipped ? plaquette : 0;
    mean->count += step > mean->skipped;
}

static nsd_gauge *random_field(unsigned x, unsigned y, unsigned z, unsigned t)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {x, y, z, t}};
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_random(&lattice, 5, &gauge));
    return gauge;
}

static nsd_gauge *updated(nsd_device *device, const nsd_gauge *start, nsd_heat_bath_options options)
{
    nsd_gauge *result;
    options.size = sizeof options;
    assert_ok(nsd_heat_bath(device, start, &options, &result));
    return result;
}

static double mean_plaquette(nsd_device *device, unsigned length, uint64_t skipped,
                             nsd_heat_bath_options options)
{
    const nsd_lattice lattice = {.size = sizeof lattice,
                                 .extent = {length, length, length, length}};
    average mean = {.skipped = skipped};
    nsd_gauge *start;
    assert_ok(nsd_gauge_create_unit(&lattice, &start));
    options.progress = add_step;
    options.progress_context = &mean;
    nsd_gauge *end = updated(device, start, options);
    assert_near(nsd_gauge_get_info(end)->plaquette, mean.last, 1e-6);
    assert_int_equal(mean.count, options.steps - skipped);
    nsd_gauge_destroy(start);
    nsd_gauge_destroy(end);
    print_message("beta %g: plaquette %.5f\n", options.beta, mean.sum / (double)mean.count);
    return mean.sum / (double)mean.count;
}

/* The mean of Re tr / 3 for a lone plaquette, by Weyl's integral over two eigenvalues. */
static double lone_plaquette(double beta)
{
    const int points = 48;
    double sum = 0, norm = 0;
    for (int i = 0; i < points; i++)
        for (int j = 0; j < points; j++) {
            const double a = 2 * M_PI * i / points, b = 2 * M_PI * j / points, c = -a - b;
            const double haar = pow(sin((a - b) / 2) * sin((b - c) / 2) * sin((c - a) / 2), 2);
            const double trace = (cos(a) + cos(b) + cos(c)) / 3;
            sum += haar * exp(beta * trace) * trace;
            norm += haar * exp(beta * trace);
        }
    return sum / norm;
}

/* The first correction is from the four cubes on a plaquette. The limit is four standard errors. */
static void the_strong_coupling_expansion(void **state)
{
    static const double betas[] = {1e-30, 0.9, 2.4};
    for (size_t i = 0; i < NSD_COUNT_OF(betas); i++) {
        const nsd_heat_bath_options options = {.beta = betas[i], .steps = 110, .heat_baths = 1};
        const double u = lone_plaquette(betas[i]);
        assert_near(mean_plaquette(*state, 6, 10, options), u + 4 * pow(u, 5), 1.3e-3);
    }
}

/* Each of the 8 x 3 transverse modes at a site holds half a unit of action: 1 - P = 2 / beta. */
static void equipartition_at_weak_coupling(void **state)
{
    const nsd_heat_bath_options options = {.beta = 1000, .steps = 60};
    assert_near((1 - mean_plaquette(*state, 4, 20, options)) * options.beta, 2, 0.04);
}

/* 0.5936846(39) on 32^4, from a transcription of hep-lat/9602007. The limit is four standard errors
 * and the shift of about 5e-4 on so small a lattice. */
static void the_published_plaquette_at_beta_6(void **state)
{
    const nsd_heat_bath_options options = {
        .beta = 6, .steps = 65, .heat_baths = 1, .overrelaxations = 2};
    assert_near(mean_plaquette(*state, 8, 25, options), 0.5936846, 3.2e-3);
}

static double largest_difference(const nsd_gauge *a, const nsd_gauge *b)
{
    const unsigned *extent = nsd_gauge_get_info(a)->extent;
    const size_t reals = (size_t)72 * extent[0] * extent[1] * extent[2] * extent[3];
    double *links = malloc(2 * reals * sizeof *links), largest = 0;
    assert_ok(nsd_gauge_copy_to(a, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_ok(nsd_gauge_copy_to(b, links + reals, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    for (size_t i = 0; i < reals; i++)
        largest = fmax(largest, fabs(links[i] - links[reals + i]));
    free(links);
    return largest;
}

static void overrelaxation_keeps_the_action_and_unitarity(void **state)
{
    nsd_gauge *start = random_field(2, 6, 4, 2);
    nsd_gauge *before = updated(*state, start, (nsd_heat_bath_options){.beta = 5.7, .steps = 3});
    nsd_gauge *after = updated(
        *state, before, (nsd_heat_bath_options){.beta = 5.7, .overrelaxations = NSD_MAX_SWEEPS});
    const nsd_gauge_info *info = nsd_gauge_get_info(after);
    assert_near(info->plaquette, nsd_gauge_get_info(before)->plaquette, 2e-6);
    assert_true(largest_difference(before, after) > 1);
    assert_below(info->unitarity_error + info->third_row_error, has_fp64() ? 4e-15 : 2e-6);
    nsd_gauge_destroy(start);
    nsd_gauge_destroy(before);
    nsd_gauge_destroy(after);
}

static void the_chain_depends_on_the_seed_and_the_step_alone(void **state)
{
    nsd_gauge *start = random_field(6, 2, 4, 4);
    nsd_heat_bath_options options = {.beta = 6, .seed = 7, .steps = 5};
    nsd_gauge *whole = updated(*state, start, options);
    options.steps = 2;
    nsd_gauge *half = updated(*state, start, options);
    const struct {
        uint64_t seed, steps_done;
    } rests[] = {
        {7, 2}, {8, 2}, {7 + (UINT64_C(1) << 32), 2}, {7, 3}, {7, 2 + (UINT64_C(1) << 32)}};
    for (size_t i = 0; i < NSD_COUNT_OF(rests); i++) {
        nsd_gauge *end = updated(
            *state, half,
            (nsd_heat_bath_options){
                .beta = 6, .seed = rests[i].seed, .steps_done = rests[i].steps_done, .steps = 3});
        const double difference = largest_difference(whole, end);
        assert_true(i == 0 ? difference == 0 : difference > 1);
        nsd_gauge_destroy(end);
    }
    nsd_gauge_destroy(start);
    nsd_gauge_destroy(whole);
    nsd_gauge_destroy(half);
}

/* The known answers of Random123, for all zeros and for the digits of pi. */
static void philox_gives_its_published_bits(void **state)
{
    static const char source[] =
        "#include <nearside/lattice/random.clh>\n"
        "__kernel void bits(__global uint4 *out) { out[0] = philox((uint4)(0), (uint2)(0));"
        "out[1] = philox((uint4)(0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344),"
        "                (uint2)(0xa4093822, 0x299f31d0)); }";
    static const uint32_t expected[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8,
                                        0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    uint32_t found[NSD_COUNT_OF(expected)];
    nsd_buffer *buffer;
    cl_kernel kernel;
    assert_ok(nsd_buffer_create(*state, sizeof found, &buffer));
    assert_ok(nsd_kernel_build(*state, source, NULL, "bits", &kernel));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof memory, &memory), CL_SUCCESS);
    assert_ok(nsd_kernel_launch(*state, kernel, 1, 1));
    assert_ok(nsd_buffer_read(buffer, 0, sizeof found, found));
    assert_memory_equal(found, expected, sizeof found);
    clReleaseKernel(kernel);
    nsd_buffer_destroy(buffer);
}

static void wrong_requests_are_refused(void **state)
{
    static const struct {
        nsd_heat_bath_options options;
        const char *words;
    } cases[] = {{{.beta = 0}, "beta"},
                 {{.beta = NAN}, "beta"},
                 {{.beta = 1e5}, "beta"},
                 {{.beta = 6, .heat_baths = 256}, "sweeps"},
                 {{.beta = 6, .steps_done = UINT64_MAX}, "steps"}};
    nsd_gauge *start = random_field(2, 2, 2, 2), *result;
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        nsd_heat_bath_options options = cases[i].options;
        options.size = sizeof options;
        assert_fails(nsd_heat_bath(*state, start, &options, &result), NSD_BAD_ARGUMENT,
                     cases[i].words);
        assert_null(result);
    }
    const nsd_gauge_save_options labelled = {.size = sizeof labelled, .label = "two\nlines"};
    assert_fails(nsd_gauge_save(start, scratch_path("a").chars, &labelled), NSD_BAD_ARGUMENT,
                 "label");

    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {2, 2, 2, 2}};
    const nsd_heat_bath_options options = {.size = sizeof options, .beta = 6};
    double links[16][4][18];
    assert_ok(nsd_gauge_copy_to(start, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    nsd_gauge_destroy(start);
    for (int site = 8; site < 16; site++)
        memset(links[site][3], 0, sizeof links[site][3]);
    assert_ok(nsd_gauge_create_from(&lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &start));
    assert_fails(nsd_heat_bath(*state, start, &options, &result), NSD_UNSUPPORTED, "open");
    nsd_gauge_destroy(start);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_strong_coupling_expansion),
        cmocka_unit_test(equipartition_at_weak_coupling),
        cmocka_unit_test(the_published_plaquette_at_beta_6),
        cmocka_unit_test(overrelaxation_keeps_the_action_and_unitarity),
        cmocka_unit_test(the_chain_depends_on_the_seed_and_the_step_alone),
        cmocka_unit_test(philox_gives_its_published_bits),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
