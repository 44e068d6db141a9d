/* Saved propagators, a column at a time. */
#include "host/python/binding/binding.h"

DEFINE_KIND(writer_kind, nsd_propagator_destroy);
DEFINE_KIND(reader_kind, nsd_propagator_close);

FUNCTION(propagator_create)
{
    nsd_lattice lattice;
    const char *path;
    nsd_propagator_options options = NSD_PROPAGATOR_OPTIONS_INIT;
    nsd_propagator_file *file;
    if (!TAKE(ARG(lattice), ARG(path), ARG(options.info), ARG(options.single_precision)) ||
        !CALL(nsd_propagator_create(path, &lattice, &options, &file)))
        return NULL;
    return new_handle(&writer_kind, file, NULL, comm_of_lattice(args));
}

FUNCTION(propagator_append)
{
    nsd_propagator_file *file;
    unsigned spin, colour;
    input_field x, b;
    return none_if(TAKE(HANDLE(file), ARG(spin), ARG(colour), ARG(x), ARG(b)) &&
                   CALL(nsd_propagator_append(file, spin, colour, x.data, b.data,
                                              NSD_ORDER_LEXICOGRAPHIC, x.precision)));
}

FUNCTION(propagator_commit)
{
    nsd_propagator_file *file;
    return none_if(TAKE(HANDLE(file)) && CALL(nsd_propagator_commit(file)));
}

FUNCTION(propagator_open)
{
    nsd_lattice lattice;
    const char *path;
    nsd_propagator_reader *reader;
    if (!TAKE(ARG(lattice), ARG(path)) || !CALL(nsd_propagator_open(path, &lattice, &reader)))
        return NULL;
    return new_handle(&reader_kind, reader, NULL, comm_of_lattice(args));
}

FUNCTION(propagator_info)
{
    nsd_propagator_reader *reader;
    if (!TAKE(HANDLE(reader)))
        return NULL;
    const nsd_propagator_info *file = nsd_propagator_get_info(reader);
    return RECORD(MEMBER(file, local), MEMBER(file, pairs), MEMBER(file, info));
}

FUNCTION(propagator_read)
{
    nsd_propagator_reader *reader;
    unsigned spin, colour;
    output_field x, b;
    return none_if(TAKE(HANDLE(reader), ARG(spin), ARG(colour), ARG(x), ARG(b)) &&
                   CALL(nsd_propagator_read(reader, 0, spin, colour, x.data, b.data,
                                            NSD_ORDER_LEXICOGRAPHIC, x.precision)));
}

PyMethodDef propagator_functions[] = {LISTED(propagator_create),
                                      LISTED(propagator_append),
                                      LISTED(propagator_commit),
                                      LISTED(propagator_open),
                                      LISTED(propagator_info),
                                      LISTED(propagator_read),
                                      {0}};
