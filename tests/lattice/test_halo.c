/* Every route of the halo, on real MPI ranks. A failed assertion ends the process, and so the job.
 */
#include "host/lattice/dirac/dslash.h"
#include "host/paging/coherence.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "tests/lattice/plain_dslash.h"

#include <nearside/mpi.h>

#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 5
};

static nsd_comm *world, *self;

static const char source[] =
    "__kernel void stamp(__global uint *to, uint first, uint label)\n"
    "{ to[first + get_global_id(0)] = label + get_global_id(0); }\n"
    "__kernel void keep(__global uint *to, uint first, const __global uint *from)\n"
    "{ to[first + get_global_id(0)] = from[get_global_id(0)]; }\n";

/* Faces carry labels instead of spinors, and each domain keeps all that it receives. */
typedef struct {
    nsd_decomposition *decomposition;
    unsigned site_words, round;
    struct {
        cl_kernel stamp, keep;
        nsd_buffer *kept;
    } ends[8];
} labelling;

static cl_uint label_of(const unsigned origin[4], unsigned face, unsigned round)
{
    uint64_t label = round * 8 + face;
    for (int mu = 0; mu < 4; mu++)
        label = label * 64 + origin[mu];
    return (cl_uint)nsd_mix(label);
}

static nsd_status launch_labels(const void *context, const nsd_stage_launch *launch)
{
    const labelling *job = context;
    const nsd_domain *domain = &job->decomposition->domains[launch->domain];
    const nsd_layout *layout = &domain->layout;
    for (unsigned face = 0; face < NSD_FACES && launch->stage == NSD_PACK; face++) {
        if (!layout->cut[face / 2])
            continue;
        cl_kernel stamp = job->ends[launch->domain].stamp;
        const cl_uint first = (cl_uint)nsd_face_start(layout, face) * job->site_words;
        const cl_uint label = label_of(layout->box.origin, face, job->round);
        assert_ok(NSD_SET_ARGS(stamp, NSD_ARG(launch->faces), NSD_ARG(first), NSD_ARG(label)));
        if (launch->done)
            nsd_release_event(launch->done);
        assert_ok(nsd_enqueue_kernel(domain->device, stamp,
                                     (size_t)layout->face_cells[face / 2] * job->site_words, 1,
                                     &(nsd_ordering){.done = launch->done}));
    }
    if (launch->stage != NSD_BOUNDARY)
        return NSD_OK;
    cl_kernel keep = job->ends[launch->domain].keep;
    cl_mem kept = nsd_buffer_mem(job->ends[launch->domain].kept);
    const cl_uint words = (cl_uint)layout->halo_cells * job->site_words, first = job->round * words;
    assert_ok(NSD_SET_ARGS(keep, NSD_ARG(kept), NSD_ARG(first), NSD_ARG(launch->faces)));
    return nsd_enqueue_kernel(domain->device, keep, words, 1,
                              &(nsd_ordering){.after = launch->after});
}

static void assert_labels(const labelling *job, unsigned domain)
{
    const nsd_layout *layout = &job->decomposition->domains[domain].layout;
    const unsigned *extent = job->decomposition->geometry.extent;
    const size_t words = layout->halo_cells * job->site_words;
    cl_uint *kept = calloc(ROUNDS * words, sizeof *kept);
    assert_ok(nsd_buffer_read(job->ends[domain].kept, 0, ROUNDS * words * sizeof *kept, kept));
    for (unsigned i = 0; i < ROUNDS * NSD_FACES; i++) {
        const unsigned round = i / NSD_FACES, face = i % NSD_FACES, mu = face / 2;
        const unsigned step =
            face % 2 ? layout->box.extent[mu] : extent[mu] - layout->box.extent[mu];
        unsigned origin[4];
        memcpy(origin, layout->box.origin, sizeof origin);
        origin[mu] = (origin[mu] + step) % extent[mu];
        const cl_uint *got = kept + round * words + nsd_face_start(layout, face) * job->site_words;
        for (cl_uint word = 0; word < layout->face_cells[mu] * job->site_words; word++)
            assert_int_equal(got[word], (cl_uint)(label_of(origin, face ^ 1, round) + word));
    }
    free(kept);
}

/* Nothing waits between the rounds, so a buffer that is reused too early shows. */
static nsd_halo_route assert_labels_arrive(nsd_device *device, const nsd_lattice *lattice,
                                           nsd_decomposition_options options, unsigned site_words)
{
    labelling job = {.site_words = site_words};
    nsd_geometry geometry;
    nsd_halo halo;
    assert_ok(nsd_geometry_from(lattice, &geometry));
    assert_ok(nsd_decomposition_create(device, &geometry, options, &job.decomposition));
    assert_ok(nsd_halo_create(job.decomposition, site_words * sizeof(cl_uint), &halo));
    for (unsigned i = 0; i < job.decomposition->domain_count; i++) {
        nsd_device *part = job.decomposition->domains[i].device;
        assert_ok(nsd_kernel_build(part, source, NULL, "stamp", &job.ends[i].stamp));
        assert_ok(nsd_kernel_build(part, source, NULL, "keep", &job.ends[i].keep));
        assert_ok(nsd_buffer_create(part, ROUNDS * halo.bytes, &job.ends[i].kept));
    }
    for (job.round = 0; job.round < ROUNDS; job.round++)
        assert_ok(nsd_halo_run(&halo, &(nsd_halo_job){launch_labels, &job, NSD_BOTH}));
    assert_ok(nsd_halo_finish(&halo));
    for (unsigned i = 0; i < job.decomposition->domain_count; i++) {
        assert_labels(&job, i);
        nsd_release_kernel(job.ends[i].stamp);
        nsd_release_kernel(job.ends[i].keep);
        nsd_buffer_destroy(job.ends[i].kept);
    }
    nsd_halo_release(&halo);
    nsd_decomposition_release(job.decomposition);
    return halo.route;
}

/* Its partitions are made in software, so they can outnumber the cores. */
static nsd_device *open_device(bool shares_memory, bool copy_engine)
{
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    device->info.sub_devices = false;
    device->info.compute_units = (unsigned)nsd_max(device->info.compute_units, 8);
    device->traits.copy_engine = copy_engine;
    if (!shares_memory) {
        device->info.fine_svm = false;
        device->traits.extras = NSD_EXTRAS_NONE;
    }
    return device;
}

static void assert_random_case(nsd_device *device, uint64_t seed, bool *routes_seen)
{
    static const unsigned counts[] = {1, 1, 1, 2, 2, 3, 4, 6};
    unsigned pick[8];
    for (unsigned i = 0; i < NSD_COUNT_OF(pick); i++)
        pick[i] = (unsigned)nsd_mix(seed * 8 + i);
    const unsigned count = counts[pick[0] % NSD_COUNT_OF(counts)], odd = count % 3 ? 1 : 3;
    nsd_lattice lattice = {.size = sizeof lattice, .grid = {1, 1, 1, 1}};
    nsd_decomposition_options options = {count > 1 ? NSD_PLACE_PARTITIONS : NSD_PLACE_OFF,
                                         .tiled = true, .partitions = count,
                                         .partition_grid = {1, 1, 1, 1}};
    lattice.comm = pick[1] % 2 ? world : self;
    lattice.grid[pick[2] % 4] = nsd_comm_size(lattice.comm);
    options.partition_grid[pick[3] % 4] = count == 4 ? 2 : odd;
    options.partition_grid[pick[4] % 4] *= count == 4 ? 2 : count / odd;
    const bool is_cut = count * nsd_comm_size(lattice.comm) > 1;
    options.self_exchange = is_cut && pick[5] % 3 ? 0 : 1 + pick[5] / 3 % 15;
    for (int mu = 0; mu < 4; mu++)
        lattice.extent[mu] =
            lattice.grid[mu] * options.partition_grid[mu] * (pick[6] >> mu & 1 ? 4 : 2);
    routes_seen[assert_labels_arrive(device, &lattice, options, 1 + pick[7] % 40)] = true;
}

static void faces_of_any_size_reach_their_neighbours(void **state)
{
    (void)state;
    bool seen[NSD_HALO_STAGED + 1] = {0};
    nsd_device *devices[] = {open_device(true, false), open_device(false, true)};
    nsd_coherence_mode mode;
    assert_ok(nsd_coherence_mode_of(devices[0], &mode));
    for (uint64_t seed = 0; seed < 24; seed++)
        assert_random_case(devices[seed % 2], seed, seen);
    assert_true(seen[NSD_HALO_IN_PLACE] && seen[NSD_HALO_ON_DEVICE] && seen[NSD_HALO_STAGED]);
    assert_int_equal(seen[NSD_HALO_HOST_RESIDENT], mode.kind != NSD_AREA_MIRRORED);
    nsd_device_close(devices[0]);
    nsd_device_close(devices[1]);
}

/* The 32 cells of a face make 3.5 MiB, which go in three unequal pieces. */
static void large_faces_arrive_whole(void **state)
{
    (void)state;
    const nsd_lattice lattice = {sizeof lattice, {4, 4, 4, 4}, {1, 1, 1, 2}, .comm = world};
    nsd_device *device = open_device(false, true);
    assert_labels_arrive(device, &lattice,
                         (nsd_decomposition_options){NSD_PLACE_OFF, .tiled = true}, 7 << 12);
    nsd_device_close(device);
}

static nsd_gauge *gauge_on(const nsd_comm *comm)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {6, 6, 6, 12}, .comm = comm};
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_random(&lattice, 3, &gauge));
    return gauge;
}

/* The two faces in z have 216 sites each, and those in t 108. */
static void half_precision_sends_half_precision_faces(void **state)
{
    nsd_gauge *gauge = gauge_on(self);
    const nsd_dslash_options options = {.precision = NSD_HALF,
                                        .time_boundary = NSD_ANTIPERIODIC,
                                        .layout = NSD_LAYOUT_TILES,
                                        .rhs = 3,
                                        .self_exchange = 1 << NSD_Z | 1 << NSD_T};
    assert_int_equal(assert_matches_plain(*state, gauge, gauge, options).halo_bytes,
                     2 * (216 + 108) * 3 * (12 * 2 + 4));
    nsd_gauge_destroy(gauge);
}

static void a_self_exchange_needs_mpi_and_real_axes(void **state)
{
    nsd_gauge *alone = gauge_on(NULL), *shared = gauge_on(world);
    nsd_dslash_options options = {.size = sizeof options, .self_exchange = 1};
    nsd_dslash *dslash;
    assert_fails(nsd_dslash_create(*state, alone, &options, &dslash), NSD_BAD_ARGUMENT,
                 "needs a communicator");
    options.self_exchange = 16;
    assert_fails(nsd_dslash_create(*state, shared, &options, &dslash), NSD_BAD_ARGUMENT,
                 "four axes");
    options.self_exchange = nsd_comm_rank(world);
    assert_fails(nsd_dslash_create(*state, shared, &options, &dslash), NSD_UNSUPPORTED,
                 "the ranks differ");
    nsd_gauge_destroy(alone);
    nsd_gauge_destroy(shared);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faces_of_any_size_reach_their_neighbours),
        cmocka_unit_test(large_faces_arrive_whole),
        cmocka_unit_test(half_precision_sends_half_precision_faces),
        cmocka_unit_test(a_self_exchange_needs_mpi_and_real_axes),
    };
    int provided;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &world));
    assert_ok(nsd_comm_from_mpi(MPI_COMM_SELF, &self));
    const int failures = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    nsd_comm_destroy(self);
    nsd_comm_destroy(world);
    MPI_Finalize();
    return failures;
}
