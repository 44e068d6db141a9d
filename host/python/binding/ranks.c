/* Communicators, and how their ranks share a lattice. */
#include "host/python/binding/binding.h"

DEFINE_KIND(comm_kind, nsd_comm_destroy);

#if NSD_HAVE_MPI

#include <nearside/mpi.h>

/* What tells whether mpi4py uses this same MPI. Both calls are allowed before MPI_Init(). The size
 * counts too, since an MPI that was loaded globally may answer them in place of ours. */
FUNCTION(mpi_identity)
{
    char version[1 << 16] = "";
    int length = 0, is_initialized = 0;
    (void)args;
    MPI_Get_library_version(version, &length);
    MPI_Initialized(&is_initialized);
    return Py_BuildValue("NnO", from_text(version), (Py_ssize_t)sizeof(MPI_Comm),
                         is_initialized ? Py_True : Py_False);
}

/* Takes the address of an MPI_Comm. */
FUNCTION(comm_from_mpi)
{
    void *address;
    nsd_comm *comm;
    if (!TAKE(ARG(address)) || !CALL(nsd_comm_from_mpi(*(MPI_Comm *)address, &comm)))
        return NULL;
    return new_handle(&comm_kind, comm, NULL, NULL);
}

#endif

FUNCTION(comm_max)
{
    const nsd_comm *comm;
    double value;
    if (!TAKE(HANDLE(comm), ARG(value)) || !CALL(nsd_comm_max(comm, &value, 1)))
        return NULL;
    return TO_PYTHON(value);
}

FUNCTION(local_box)
{
    nsd_lattice lattice;
    nsd_box box;
    return TAKE(ARG(lattice)) && CALL(nsd_lattice_local_box(&lattice, &box)) ? from_box(box) : NULL;
}

PyMethodDef rank_functions[] = {
#if NSD_HAVE_MPI
    LISTED(mpi_identity),
    LISTED(comm_from_mpi),
#endif
    LISTED(comm_max),
    LISTED(local_box),
    {0}};
