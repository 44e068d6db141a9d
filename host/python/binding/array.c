/* The page cache, and .npy files in it. */
#include "host/python/binding/binding.h"

DEFINE_KIND(cache_kind, nsd_cache_destroy);
DEFINE_KIND(array_kind, nsd_array_close);

FUNCTION(cache_create)
{
    nsd_device *device;
    nsd_cache_options options = NSD_CACHE_OPTIONS_INIT;
    nsd_cache *cache;
    if (!TAKE(HANDLE(device), ARG(options.bytes), ARG(options.page_bytes)) ||
        !CALL(nsd_cache_create(device, &options, &cache)))
        return NULL;
    return new_handle(&cache_kind, cache, PyTuple_GetItem(args, 0), NULL);
}

FUNCTION(cache_info)
{
    nsd_cache *cache;
    if (!TAKE(HANDLE(cache)))
        return NULL;
    const nsd_cache_info *info = nsd_cache_get_info(cache);
    return RECORD(MEMBER(info, bytes), MEMBER(info, page_bytes), MEMBER(info, bytes_read),
                  MEMBER(info, bytes_written), MEMBER(info->pages, evictions));
}

FUNCTION(array_open)
{
    static const char *const modes[] = {[NSD_READ_ONLY] = "r", [NSD_READ_WRITE] = "r+"};
    nsd_cache *cache;
    const char *path;
    nsd_array_access mode;
    nsd_array *array;
    if (!TAKE(HANDLE(cache), ARG(path), CHOICE(mode, modes)))
        return NULL;
    const nsd_array_options options = {sizeof options, .access = mode};
    if (!CALL(nsd_array_open_npy(cache, path, &options, &array)))
        return NULL;
    return new_handle(&array_kind, array, PyTuple_GetItem(args, 0), NULL);
}

/* Names of fields are in Latin-1 or UTF-8, by the file's version, so the type comes as bytes. */
FUNCTION(array_info)
{
    nsd_array *array;
    if (!TAKE(HANDLE(array)))
        return NULL;
    const nsd_array_info *info = nsd_array_get_info(array);
    PyObject *shape = PyList_New(0);
    for (unsigned i = 0; shape && i < info->dimensions; i++)
        append_to(&shape, TO_PYTHON(info->shape[i]));
    return RECORD({"shape", shape}, {"descr", PyBytes_FromString(info->descr)},
                  MEMBER(info, row_bytes));
}

FUNCTION(array_gather)
{
    nsd_array *array;
    input_bytes indices;
    output_bytes values;
    return none_if(TAKE(HANDLE(array), ARG(indices), ARG(values)) &&
                   CALL(nsd_array_gather(array, indices.data, indices.bytes / sizeof(uint64_t),
                                         NULL, values.data)));
}

FUNCTION(array_gather_buffer)
{
    nsd_array *array;
    input_bytes indices;
    void *buffer;
    nsd_rows_options options = NSD_ROWS_OPTIONS_INIT;
    return none_if(TAKE(HANDLE(array), ARG(indices), ARG(buffer), ARG(options.offset)) &&
                   CALL(nsd_array_gather_buffer(
                       array, indices.data, indices.bytes / sizeof(uint64_t), &options, buffer)));
}

FUNCTION(array_scatter_add)
{
    nsd_array *array;
    input_bytes indices, values;
    return none_if(TAKE(HANDLE(array), ARG(indices), ARG(values)) &&
                   CALL(nsd_array_scatter_add(array, indices.data, indices.bytes / sizeof(uint64_t),
                                              NULL, values.data)));
}

FUNCTION(array_flush)
{
    nsd_array *array;
    return none_if(TAKE(HANDLE(array)) && CALL(nsd_array_flush(array)));
}

PyMethodDef array_functions[] = {
    LISTED(cache_create),      LISTED(cache_info),   LISTED(array_open),
    LISTED(array_info),        LISTED(array_gather), LISTED(array_gather_buffer),
    LISTED(array_scatter_add), LISTED(array_flush),  {0}};
