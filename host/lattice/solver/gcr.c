#include "host/lattice/solver/gcr.h"

#include "host/lattice/multigrid/settings.h"
#include "host/runtime/buffer.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>

enum {
    MIN_DIRECTIONS = 3,
    MAX_DIRECTIONS = 10
};

/* Vectors serve any heavier quark, and one that is lighter by up to this bare mass. */
static const double mass_reach = 0.05;

static nsd_status flush(nsd_krylov *k)
{
    return nsd_gcr_flush(((nsd_gcr_solver *)k)->basis, k->correction);
}

static nsd_status step(nsd_krylov *k)
{
    const nsd_gcr_solver *gcr = (nsd_gcr_solver *)k;
    nsd_gcr_basis *basis = gcr->basis;
    if (basis->count == basis->capacity)
        NSD_TRY(flush(k));
    NSD_TRY(nsd_multigrid_apply(gcr->multigrid, basis->z[basis->count], k->r));
    return nsd_gcr_step(basis, k->r, k->stopped, k->r2);
}

/* Every update flushes the directions, and a failed solve may have left some. */
static nsd_status forget(nsd_krylov *k)
{
    ((nsd_gcr_solver *)k)->basis->count = 0;
    return NSD_OK;
}

const nsd_krylov_method nsd_gcr = {.name = "multigrid",
                                   .id = NSD_METHOD_MULTIGRID,
                                   .may_stall = true,
                                   .state_bytes = 1,
                                   .step = step,
                                   .refresh = forget,
                                   .flush = flush,
                                   .create = forget};

/* The margin is for halos and sums. */
static nsd_status require_room(const nsd_gcr_solver *gcr, const nsd_multigrid_options *settled,
                               unsigned directions)
{
    const nsd_vectors *vectors = &gcr->precise->vectors;
    const nsd_decomposition *decomposition = vectors->decomposition;
    const uint64_t field = nsd_field_bytes(&decomposition->domains[0].layout, vectors->format);
    const uint64_t bytes =
        nsd_multigrid_bytes(gcr->precise, gcr->sloppy, settled) + (2 * directions + 2) * field;
    const uint64_t prolongator = nsd_volume(decomposition->domains[0].layout.box.extent) *
                                 settled->vectors * NSD_SPINOR_REALS * sizeof(float);
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        const nsd_status room = nsd_device_require_room(
            decomposition->domains[i].device, bytes + bytes / 16, prolongator, "multigrid");
        NSD_REQUIRE(room == NSD_OK, room,
                    "%s: use more ranks, or fewer right-hand sides or vectors", nsd_last_error());
    }
    return NSD_OK;
}

/* GCR restarts sooner where the memory is short. */
static nsd_status plan(const nsd_gcr_solver *gcr, nsd_multigrid_options *settled,
                       unsigned *directions)
{
    const nsd_decomposition *decomposition = gcr->precise->vectors.decomposition;
    *settled = gcr->options;
    NSD_TRY(nsd_settle_multigrid(decomposition, settled));
    nsd_status room = NSD_OUT_OF_MEMORY;
    for (*directions = MAX_DIRECTIONS + 1; room != NSD_OK && *directions > MIN_DIRECTIONS;)
        room = nsd_agreed(decomposition->geometry.comm, require_room(gcr, settled, --*directions));
    return room;
}

nsd_status nsd_gcr_check_fit(const nsd_gcr_solver *gcr)
{
    nsd_multigrid_options settled;
    unsigned directions;
    return gcr->multigrid ? NSD_OK : plan(gcr, &settled, &directions);
}

static nsd_status allocate(nsd_gcr_solver *gcr)
{
    nsd_multigrid_options settled;
    unsigned directions;
    NSD_TRY(plan(gcr, &settled, &directions));
    NSD_TRY(nsd_multigrid_create(gcr->precise, gcr->sloppy, &settled, &gcr->multigrid));
    NSD_TRY(nsd_gcr_create(nsd_spinor_space(&gcr->precise->schur),
                           gcr->precise->vectors.decomposition->geometry.comm, directions,
                           &gcr->basis));
    return nsd_krylov_use(&gcr->krylov, &nsd_gcr);
}

nsd_status nsd_gcr_allocate(nsd_gcr_solver *gcr)
{
    const nsd_status status = allocate(gcr);
    if (status != NSD_OK)
        nsd_gcr_release(gcr);
    return status;
}

void nsd_gcr_release(nsd_gcr_solver *gcr)
{
    nsd_multigrid_destroy(gcr->multigrid);
    nsd_gcr_destroy(gcr->basis);
    nsd_krylov_release(&gcr->krylov);
    *gcr = (nsd_gcr_solver){.krylov.system = gcr->krylov.system,
                            .options = gcr->options,
                            .precise = gcr->precise,
                            .sloppy = gcr->sloppy};
}

bool nsd_gcr_is_set_up(const nsd_gcr_solver *gcr, unsigned gauge_version)
{
    const double kappa = gcr->precise->kappa;
    return gcr->setup_kappa * kappa > 0 && gcr->gauge_version == gauge_version &&
           fabs(0.5 / gcr->setup_kappa) - fabs(0.5 / kappa) <= mass_reach;
}

nsd_status nsd_gcr_update(nsd_gcr_solver *gcr, unsigned gauge_version, double *seconds)
{
    const double start = nsd_now(), kappa = gcr->precise->kappa;
    const bool is_set_up = nsd_gcr_is_set_up(gcr, gauge_version);
    if (is_set_up && gcr->built_kappa == kappa)
        return NSD_OK;
    const double setup_kappa = is_set_up ? gcr->setup_kappa : kappa;
    gcr->setup_kappa = 0;
    NSD_TRY(is_set_up ? nsd_multigrid_rebuild(gcr->multigrid)
                      : nsd_multigrid_set_up(gcr->multigrid));
    gcr->setup_kappa = setup_kappa;
    gcr->built_kappa = kappa;
    gcr->gauge_version = gauge_version;
    *seconds += nsd_now() - start;
    return NSD_OK;
}
