/* The ghost zone of a box of links. The axes take turns, and a slice spans the ghost zones of the
 * others, which is how the corners get filled. */
#include "host/lattice/heat_bath/link_box.h"
#include "partition/comm/comm.h"

enum {
    LINK_WORDS = 3
};

static size_t slice_sites(const nsd_link_box *box, unsigned axis)
{
    return nsd_volume(box->extent.s) / box->extent.s[axis];
}

/* Packs the rank's own first and last slices, or unpacks the two ghost slices. */
static nsd_status copy_slices(const nsd_link_box *box, cl_uint mu, unsigned axis, cl_uint to_links)
{
    const size_t sites = slice_sites(box, axis);
    cl_mem words = nsd_buffer_mem(box->slices);
    cl_uint4 corner = {{0}}, slice = box->extent;
    slice.s[axis] = 1;
    for (unsigned side = 0; side < 2; side++) {
        const cl_uint first_word = (cl_uint)(side * LINK_WORDS * sites);
        corner.s[axis] = side ? box->extent.s[axis] - 2 + to_links : 1 - to_links;
        NSD_TRY(NSD_LAUNCH_ON_LINKS(box, NSD_COPY_SLICE, sites, NSD_ARG(mu), NSD_ARG(corner),
                                    NSD_ARG(slice), NSD_ARG(words), NSD_ARG(first_word),
                                    NSD_ARG(to_links)));
    }
    return NSD_OK;
}

static void exchange_along(nsd_link_box *box, cl_uint mu, unsigned axis)
{
    const size_t bytes = slice_sites(box, axis) * LINK_WORDS * sizeof(cl_float4);
    const unsigned behind = nsd_neighbour_rank(box->geometry, axis, -1);
    const unsigned ahead = nsd_neighbour_rank(box->geometry, axis, +1);
    char *outgoing = box->messages.host, *incoming = outgoing + 2 * bytes;
    const nsd_message messages[] = {{incoming, bytes, behind, 0, false},
                                    {incoming + bytes, bytes, ahead, 1, false},
                                    {outgoing, bytes, behind, 1, true},
                                    {outgoing + bytes, bytes, ahead, 0, true}};
    nsd_failure *failure = &box->failure;
    nsd_failure_note(failure, copy_slices(box, mu, axis, false));
    nsd_failure_note(failure, nsd_buffer_read(box->slices, 0, 2 * bytes, outgoing));
    nsd_failure_note(failure,
                     nsd_comm_exchange(box->geometry->comm, messages, NSD_COUNT_OF(messages)));
    nsd_failure_note(failure, nsd_buffer_write(box->slices, 0, 2 * bytes, incoming));
    nsd_failure_note(failure, copy_slices(box, mu, axis, true));
}

void nsd_link_box_exchange(nsd_link_box *box, cl_uint mu)
{
    for (unsigned axis = NSD_X; axis < NSD_AXES; axis++)
        if (box->margin.s[axis])
            exchange_along(box, mu, axis);
}
