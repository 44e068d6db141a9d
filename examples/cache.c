/* A kernel counts into a 1 GiB file through 4 MiB of cache. */
#include <nearside/cache.h>

#include <stdio.h>

static const char source[] = "#include <nearside/paging/array.clh>\n"
                             "typedef nsd_array task_context;\n"
                             "typedef ulong task_state;\n"
                             "void task_begin(const nsd_array *counts, ulong *bin, ulong task) {\n"
                             "    *bin = task % 1000 * 268435;\n"
                             "}\n"
                             "nsd_step task_step(const nsd_array *counts, ulong *bin) {\n"
                             "    return nsd_add_uint(counts, *bin, 1) ? NSD_DONE : NSD_STALLED;\n"
                             "}\n"
                             "#include <nearside/schedule/run.clh>\n"
                             "__kernel void count(nsd_array_id file, NSD_PAGING, NSD_SCHEDULE) {\n"
                             "    const nsd_array counts = NSD_ARRAY(file);\n"
                             "    NSD_RUN_TASKS(&counts);\n"
                             "}\n";

int main(void)
{
    const nsd_cache_options small = {.size = sizeof small, .bytes = 4 << 20};
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = 1 << 30};
    nsd_device *device = NULL;
    nsd_cache *cache = NULL;
    nsd_array *counts = NULL;
    nsd_job *job = NULL;
    const bool failed = nsd_device_open(NULL, &device) ||
                        nsd_cache_create(device, &small, &cache) ||
                        nsd_array_open(cache, "counts.bin", &fresh, &counts) ||
                        nsd_cache_create_job(cache, source, "count", NULL, &job) ||
                        nsd_job_set_array(job, 0, counts) ||
                        nsd_cache_run(cache, job, 50000, NULL) || nsd_array_close(counts);
    if (failed)
        fprintf(stderr, "%s\n", nsd_last_error());
    nsd_job_destroy(job);
    nsd_cache_destroy(cache);
    nsd_device_close(device);

    unsigned first = 0; /* it is an ordinary file */
    FILE *file = fopen("counts.bin", "rb");
    if (file && fread(&first, sizeof first, 1, file) == 1)
        printf("bin 0 counted %u of 50000 tasks\n", first);
    return !file || fclose(file) != 0 || remove("counts.bin") != 0 || failed || first != 50;
}
