/* Applies the Dslash to a host array: on the unit field, D of a constant is 8 times that constant.
 * With a gauge file as argument it uses that field instead. */
#include <nearside/dslash.h>

#include <stdio.h>
#include <stdlib.h>

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 8}};
    nsd_device *device;
    nsd_gauge *gauge;
    nsd_dslash *dslash;
    nsd_spinor *odd, *even;
    check(nsd_device_open(NULL, &device));
    check(argc > 1 ? nsd_gauge_load(argv[1], NULL, NULL, &gauge)
                   : nsd_gauge_create_unit(&lattice, &gauge));
    check(nsd_dslash_create(device, gauge, NULL, &dslash));
    check(nsd_spinor_create(dslash, NSD_ODD, &odd));
    check(nsd_spinor_create(dslash, NSD_EVEN, &even));

    const unsigned *extent = nsd_gauge_get_info(gauge)->extent;
    const size_t reals = (size_t)24 * extent[0] * extent[1] * extent[2] * extent[3];
    float *psi = malloc(reals * sizeof *psi);
    if (!psi)
        return EXIT_FAILURE;
    for (size_t i = 0; i < reals; i++)
        psi[i] = 1;
    check(nsd_spinor_upload(odd, psi, NSD_ORDER_QDP, NSD_SINGLE));
    check(nsd_dslash_apply(dslash, even, odd, false));
    check(nsd_spinor_download(even, psi, NSD_ORDER_QDP, NSD_SINGLE));
    const float first = psi[0];
    printf("the first number of D psi is %g\n", first);

    free(psi);
    nsd_spinor_destroy(odd);
    nsd_spinor_destroy(even);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
    return argc > 1 || first == 8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
