/* An ordinary kernel under nsd_tuned, against the plain launch at the tuner's default size. */
#include "bench/experiments/schedule/suite.h"
#include "host/runtime/commands.h"
#include "host/schedule/setting.h"

static const char source[] = "#include <nearside/bench/schedule/unmodified.cl>";

typedef struct {
    const nsd_comm *comm;
    micro_case test;
    cl_kernel plain;
    nsd_tuned *tuned;
} trial;

static nsd_status set_args(const micro_case *test, cl_kernel kernel)
{
    cl_mem out = nsd_buffer_mem(test->arrays[MICRO_OUT]),
           rows = nsd_buffer_mem(test->arrays[MICRO_A]);
    return NSD_SET_ARGS(kernel, NSD_ARG(out), NSD_ARG(rows), NSD_ARG(test->size));
}

static nsd_status start_afresh(trial *own)
{
    const nsd_tuned_options options = {sizeof options, .comm = own->comm, .retune = true};
    nsd_tuned_destroy(own->tuned);
    NSD_TRY(nsd_tuned_create(own->test.device, source, "hash_rows", &options, &own->tuned));
    return set_args(&own->test, nsd_tuned_kernel(own->tuned));
}

/* Each sample pays for its own tuning. The single launch that is checked uses the last result. */
static nsd_status run_tuned(void *context, size_t launches)
{
    trial *own = context;
    if (launches > 1 || !own->tuned)
        NSD_TRY(start_afresh(own));
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(nsd_tuned_launch(own->tuned, own->test.tasks));
    return nsd_device_finish(own->test.device);
}

static nsd_status run_plain(void *context, size_t launches)
{
    const trial *own = context;
    nsd_device *device = own->test.device;
    const size_t size = nsd_default_group_size(device, &(nsd_schedule){.policy = NSD_PLAIN});
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(nsd_kernel_launch(device, own->plain, own->test.tasks / size, size));
    return nsd_device_finish(device);
}

static nsd_status clear_output(void *context)
{
    return micro_clear(&((const trial *)context)->test);
}

static nsd_status check_output(void *context)
{
    return micro_check(&((const trial *)context)->test);
}

static nsd_status set_up(const bench_session *session, trial *own)
{
    nsd_device *device = session->run->device;
    NSD_TRY(micro_create(device, &micro_private_rows, session->quick, &own->test));
    NSD_TRY(nsd_kernel_build(device, source, NULL, "hash_rows", &own->plain));
    return set_args(&own->test, own->plain);
}

static nsd_status compare(bench_session *session, const char *name, trial *own)
{
    const bench_subject common = {.name = "plain",
                                  .context = own,
                                  .run = run_plain,
                                  .reset = clear_output,
                                  .check = check_output,
                                  .work = 1,
                                  .iterations = SUITE_LAUNCHES};
    bench_subject pair[2] = {common, common};
    pair[0].run = run_tuned;
    NSD_TRY(bench_admit(session, &pair[0], set_up(session, own)));
    if (!pair[0].skipped)
        NSD_TRY(bench_measure(session, name, pair, 2));
    pair[1].skipped |= pair[0].skipped;
    json_t *row = bench_add_speedup(session, name, &pair[0], &pair[1]);
    bench_set_caveat(row, "this kernel was built to favour a policy");
    json_object_set_new(row, "chosen", json_pack("s?", nsd_tuned_choice(own->tuned)));
    return NSD_OK;
}

nsd_status suite_tune_unmodified(bench_session *session)
{
    static const char name[] = "schedule/unmodified-vs-plain";
    if (!bench_wants(session, name))
        return NSD_OK;
    trial own = {.comm = session->run->comm};
    const nsd_status status = compare(session, name, &own);
    nsd_tuned_destroy(own.tuned);
    nsd_release_kernel(own.plain);
    micro_destroy(&own.test);
    return status;
}
