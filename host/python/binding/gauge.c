/* Gauge fields. */
#include "host/python/binding/binding.h"

DEFINE_KIND(gauge_kind, nsd_gauge_destroy);

static PyObject *new_gauge(nsd_gauge *gauge, PyObject *args)
{
    return new_handle(&gauge_kind, gauge, NULL, comm_of_lattice(args));
}

FUNCTION(gauge_unit)
{
    nsd_lattice lattice;
    nsd_gauge *gauge;
    if (!TAKE(ARG(lattice)) || !CALL(nsd_gauge_create_unit(&lattice, &gauge)))
        return NULL;
    return new_gauge(gauge, args);
}

FUNCTION(gauge_random)
{
    nsd_lattice lattice;
    uint64_t seed;
    nsd_gauge *gauge;
    if (!TAKE(ARG(lattice), ARG(seed)) || !CALL(nsd_gauge_create_random(&lattice, seed, &gauge)))
        return NULL;
    return new_gauge(gauge, args);
}

FUNCTION(gauge_from)
{
    nsd_lattice lattice;
    input_field links;
    nsd_gauge *gauge;
    if (!TAKE(ARG(lattice), ARG(links)) ||
        !CALL(nsd_gauge_create_from(&lattice, links.data, NSD_ORDER_LEXICOGRAPHIC, links.precision,
                                    &gauge)))
        return NULL;
    return new_gauge(gauge, args);
}

FUNCTION(gauge_load)
{
    nsd_lattice lattice;
    const char *path;
    nsd_gauge_load_options options = NSD_GAUGE_LOAD_OPTIONS_INIT;
    nsd_gauge *gauge;
    if (!TAKE(ARG(lattice), ARG(path), ARG(options.no_verify)) ||
        !CALL(nsd_gauge_load(path, &lattice, &options, &gauge)))
        return NULL;
    return new_gauge(gauge, args);
}

FUNCTION(heat_bath)
{
    nsd_device *device;
    nsd_gauge *start, *result;
    PyObject *comm;
    nsd_heat_bath_options options = NSD_HEAT_BATH_OPTIONS_INIT;
    options.heat_baths = 1;
    if (!TAKE(HANDLE(device), HANDLE(start), ARG(comm), ARG(options.beta), ARG(options.seed),
              ARG(options.steps_done), ARG(options.steps), ARG(options.overrelaxations)) ||
        !CALL(nsd_heat_bath(device, start, &options, &result)))
        return NULL;
    return new_handle(&gauge_kind, result, NULL, comm);
}

FUNCTION(gauge_save)
{
    static const char *const formats[] = {[NSD_FORMAT_ILDG] = "ildg", [NSD_FORMAT_NERSC] = "nersc"};
    nsd_gauge *gauge;
    const char *path;
    nsd_gauge_save_options options = NSD_GAUGE_SAVE_OPTIONS_INIT;
    return none_if(TAKE(HANDLE(gauge), ARG(path), CHOICE(options.format, formats),
                        ARG(options.single_precision), ARG(options.label)) &&
                   CALL(nsd_gauge_save(gauge, path, &options)));
}

FUNCTION(gauge_copy_to)
{
    nsd_gauge *gauge;
    output_field links;
    return none_if(
        TAKE(HANDLE(gauge), ARG(links)) &&
        CALL(nsd_gauge_copy_to(gauge, links.data, NSD_ORDER_LEXICOGRAPHIC, links.precision)));
}

FUNCTION(gauge_info)
{
    nsd_gauge *gauge;
    if (!TAKE(HANDLE(gauge)))
        return NULL;
    const nsd_gauge_info *info = nsd_gauge_get_info(gauge);
    return RECORD(MEMBER(info, extent), MEMBER(info, grid), MEMBER(info, local),
                  MEMBER(info, plaquette), MEMBER(info, link_trace),
                  MEMBER(info, boundary_sign_unchecked));
}

FUNCTION(smear)
{
    nsd_gauge *gauge;
    output_field psi;
    nsd_smear_options options = NSD_SMEAR_OPTIONS_INIT;
    return none_if(
        TAKE(HANDLE(gauge), ARG(psi), ARG(options.fields), ARG(options.width),
             ARG(options.steps)) &&
        CALL(nsd_smear(gauge, psi.data, NSD_ORDER_LEXICOGRAPHIC, psi.precision, &options)));
}

PyMethodDef gauge_functions[] = {LISTED(gauge_unit),    LISTED(gauge_random),
                                 LISTED(gauge_from),    LISTED(gauge_load),
                                 LISTED(heat_bath),     LISTED(gauge_save),
                                 LISTED(gauge_copy_to), LISTED(gauge_info),
                                 LISTED(smear),         {0}};
