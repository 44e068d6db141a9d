#include "tests/solve/correlators.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

correlator correlator_in(const json_t *result)
{
    const json_t *values = json_object_get(result, "correlator");
    correlator found = {.count = (unsigned)json_array_size(values)};
    assert_that(found.count > 0 && found.count <= NSD_COUNT_OF(found.at), "no correlator");
    for (unsigned i = 0; i < found.count; i++)
        found.at[i] = json_number_value(json_array_get(values, i));
    return found;
}

void add_slices(correlator *sums, site_spinor *psi, const nsd_box *box, int axis)
{
    for (size_t site = 0; site < plain_volume(box->extent); site++) {
        unsigned at[4];
        plain_coordinates(box->extent, site, at);
        for (int i = 0; i < 12; i++)
            sums->at[box->origin[axis] + at[axis]] += pow(cabs(psi[site][i / 3][i % 3]), 2);
    }
}

double disagreement(correlator found, double factor, correlator expected)
{
    double worst = 0;
    assert_int_equal(found.count, expected.count);
    for (unsigned i = 0; i < found.count; i++) {
        const double difference = fabs(factor * found.at[i] / expected.at[i] - 1);
        assert_that(isfinite(difference), "slice %u: %g against %g", i, found.at[i],
                    expected.at[i]);
        worst = fmax(worst, difference);
    }
    return worst;
}

void assert_reproduces(const char *what, correlator found, double factor, correlator expected)
{
    const double worst = disagreement(found, factor, expected);
    print_message("%s: within %.1e\n", what, worst);
    assert_below(worst, 1e-9);
}

site_spinor *part_in_box(site_spinor *whole, const unsigned extent[4], const nsd_box *box)
{
    site_spinor *part = calloc(plain_volume(box->extent), sizeof *part);
    assert_that(part, "out of memory");
    for (size_t site = 0; site < plain_volume(box->extent); site++) {
        unsigned at[4];
        size_t global = 0;
        plain_coordinates(box->extent, site, at);
        for (int mu = 3; mu >= 0; mu--)
            global = global * extent[mu] + box->origin[mu] + at[mu];
        memcpy(part[site], whole[global], sizeof *part);
    }
    return part;
}
