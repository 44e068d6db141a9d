/* Devices, their partitions, and measuring on them. */
#include "host/python/binding/binding.h"

DEFINE_KIND(device_kind, nsd_device_close);
DEFINE_KIND(region_kind, nsd_region_destroy);

enum {
    MAX_PARTS = 1024
};

FUNCTION(device_count)
{
    unsigned count;
    return CALL(nsd_device_count(&count)) ? TO_PYTHON(count) : NULL;
}

FUNCTION(device_open)
{
    const nsd_comm *comm;
    const char *choice;
    nsd_device *device;
    if (!TAKE(HANDLE(comm), ARG(choice)) ||
        !CALL(comm ? nsd_device_open_for_rank(comm, choice, &device)
                   : nsd_device_open(choice, &device)))
        return NULL;
    return new_handle(&device_kind, device, NULL, NULL);
}

FUNCTION(device_wrap)
{
    void *context, *queue;
    nsd_device *device;
    if (!TAKE(ARG(context), ARG(queue)) || !CALL(nsd_device_wrap(context, queue, &device)))
        return NULL;
    return new_handle(&device_kind, device, NULL, NULL);
}

FUNCTION(device_info)
{
    static const char *const types[] = {
        [NSD_DEVICE_CPU] = "cpu", [NSD_DEVICE_GPU] = "gpu", [NSD_DEVICE_OTHER] = "other"};
    nsd_device *device;
    if (!TAKE(HANDLE(device)))
        return NULL;
    const nsd_device_info *info = nsd_device_get_info(device);
    const nsd_partition_info *partition = nsd_partition_get_info(device);
    static const char *const isolations[] = {[NSD_WHOLE_DEVICE] = "whole device",
                                             [NSD_SUB_DEVICE] = "sub-device",
                                             [NSD_OWN_UNITS] = "own units",
                                             [NSD_LIMITED_GROUPS] = "limited groups"};
    return RECORD(MEMBER(info, name), MEMBER(info, platform), MEMBER(info, driver),
                  NAMED(info, type, types), MEMBER(info, compute_units), MEMBER(info, memory_bytes),
                  MEMBER(info, max_buffer_bytes), MEMBER(info, fp64),
                  NAMED(partition, isolation, isolations), MEMBER(partition, guarantee));
}

FUNCTION(device_handles)
{
    nsd_device *device;
    if (!TAKE(HANDLE(device)))
        return NULL;
    return Py_BuildValue("NNN", PyLong_FromVoidPtr(nsd_device_id(device)),
                         PyLong_FromVoidPtr(nsd_device_context(device)),
                         PyLong_FromVoidPtr(nsd_device_queue(device)));
}

FUNCTION(device_bytes_in_use)
{
    nsd_device *device;
    return TAKE(HANDLE(device)) ? TO_PYTHON(nsd_device_bytes_in_use(device)) : NULL;
}

FUNCTION(device_finish)
{
    nsd_device *device;
    return none_if(TAKE(HANDLE(device)) && CALL(nsd_device_finish(device)));
}

/* Each part has a lock of its own, so that threads can work on them at once. */
static PyObject *list_parts(nsd_device **parts, unsigned count)
{
    PyObject *list = PyList_New(0);
    for (unsigned i = 0; i < count; i++)
        append_to(&list, new_handle(&device_kind, parts[i], NULL, NULL));
    return list;
}

/* `sizes` is None for equal parts, and else a tuple of `count` numbers. */
FUNCTION(device_split)
{
    nsd_device *device, *parts[MAX_PARTS];
    unsigned count, units[MAX_PARTS];
    PyObject *sizes;
    if (!TAKE(HANDLE(device), ARG(count), ARG(sizes)))
        return NULL;
    if (count > MAX_PARTS)
        return PyErr_Format(PyExc_ValueError, "a device has at most %d parts", MAX_PARTS);
    for (unsigned i = 0; sizes != Py_None && i < count; i++) {
        PyObject *size = PyTuple_GetItem(sizes, i);
        if (!size || !take_unsigned(size, &(parameter){.to = &units[i], .name = "a part's units"}))
            return NULL;
    }
    return CALL(sizes == Py_None ? nsd_partition_equally(device, count, parts)
                                 : nsd_partition_by_counts(device, count, units, parts))
               ? list_parts(parts, count)
               : NULL;
}

FUNCTION(device_split_by_affinity)
{
    nsd_device *device, *parts[MAX_PARTS];
    unsigned count;
    if (!TAKE(HANDLE(device)) || !CALL(nsd_partition_by_affinity(device, MAX_PARTS, parts, &count)))
        return NULL;
    return list_parts(parts, count);
}

FUNCTION(region_begin)
{
    nsd_device *device;
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    nsd_region *region;
    if (!TAKE(HANDLE(device), ARG(options.counters), ARG(options.skip_energy)) ||
        !CALL(nsd_region_begin(device, &options, &region)))
        return NULL;
    return new_handle(&region_kind, region, PyTuple_GetItem(args, 0), NULL);
}

FUNCTION(region_end)
{
    nsd_region *region;
    if (!TAKE(HANDLE(region)) || !CALL(nsd_region_end(region)))
        return NULL;
    PyObject *figures = PyList_New(0);
    const nsd_figure *figure;
    for (size_t i = 0; figures && (figure = nsd_region_figure(region, i)); i++)
        append_to(&figures, RECORD(MEMBER(figure, name), MEMBER(figure, value),
                                   MEMBER(figure, source), MEMBER(figure, reason)));
    return figures;
}

FUNCTION(trace_begin)
{
    return none_if(CALL(nsd_trace_begin()));
}

FUNCTION(trace_end)
{
    const char *path;
    return none_if(TAKE(ARG(path)) && CALL(nsd_trace_end(path)));
}

PyMethodDef device_functions[] = {LISTED(device_count),
                                  LISTED(device_open),
                                  LISTED(device_wrap),
                                  LISTED(device_info),
                                  LISTED(device_handles),
                                  LISTED(device_bytes_in_use),
                                  LISTED(device_finish),
                                  LISTED(device_split),
                                  LISTED(device_split_by_affinity),
                                  LISTED(region_begin),
                                  LISTED(region_end),
                                  LISTED(trace_begin),
                                  LISTED(trace_end),
                                  {0}};
