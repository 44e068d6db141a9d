#include "host/schedule/ordinary/arguments.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

typedef struct nsd_argument {
    nsd_argument_kind kind;
    cl_uint index;
    size_t bytes;
    void *value; /* NULL for local memory or a null buffer */
} argument;

static argument *entry_for(nsd_arguments *arguments, nsd_argument_kind kind, cl_uint index)
{
    for (unsigned i = 0; i < arguments->count; i++) {
        argument *entry = &arguments->entries[i];
        if (entry->index == index && (entry->kind == NSD_EXEC_INFO) == (kind == NSD_EXEC_INFO))
            return entry;
    }
    argument *longer = realloc(arguments->entries, (arguments->count + 1) * sizeof *longer);
    if (!longer)
        return NULL;
    arguments->entries = longer;
    longer[arguments->count] = (argument){.index = index};
    return &longer[arguments->count++];
}

void nsd_arguments_note(nsd_arguments *arguments, nsd_argument_kind kind, cl_uint index,
                        size_t bytes, const void *value)
{
    argument *entry = entry_for(arguments, kind, index);
    arguments->incomplete |= !entry;
    if (!entry)
        return;
    if (!value || !entry->value || entry->bytes != bytes) {
        free(entry->value);
        entry->value = value ? malloc(bytes + 1) : NULL;
    }
    entry->kind = kind;
    entry->bytes = bytes;
    if (value && entry->value)
        memcpy(entry->value, value, bytes);
    else if (value)
        arguments->incomplete = true;
}

void nsd_arguments_copy(const nsd_arguments *from, nsd_arguments *to)
{
    to->incomplete |= from->incomplete;
    for (unsigned i = 0; i < from->count; i++) {
        const argument *entry = &from->entries[i];
        nsd_arguments_note(to, entry->kind, entry->index, entry->bytes, entry->value);
    }
}

void nsd_arguments_clear(nsd_arguments *arguments)
{
    for (unsigned i = 0; i < arguments->count; i++)
        free(arguments->entries[i].value);
    free(arguments->entries);
    *arguments = (nsd_arguments){0};
}

uint64_t nsd_arguments_hash(const nsd_arguments *arguments)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < arguments->count; i++) {
        const argument *entry = &arguments->entries[i];
        if (entry->kind == NSD_PLAIN_ARGUMENT && entry->value && entry->bytes < sizeof(cl_mem))
            for (size_t byte = 0; byte < entry->bytes; byte++)
                hash = nsd_mix(hash ^ ((const unsigned char *)entry->value)[byte]);
    }
    return hash;
}

uint64_t nsd_arguments_svm_mask(const nsd_arguments *arguments)
{
    uint64_t mask = 0;
    for (unsigned i = 0; i < arguments->count; i++)
        if (arguments->entries[i].kind == NSD_SVM_ARGUMENT)
            mask |= UINT64_C(1) << arguments->entries[i].index % 64;
    return mask;
}

static cl_int apply(const argument *entry, cl_kernel kernel)
{
    switch (entry->kind) {
    case NSD_SVM_ARGUMENT:
        return clSetKernelArgSVMPointer(kernel, entry->index, *(void **)entry->value);
    case NSD_EXEC_INFO:
        return clSetKernelExecInfo(kernel, entry->index, entry->bytes, entry->value);
    default:
        return clSetKernelArg(kernel, entry->index, entry->bytes, entry->value);
    }
}

nsd_status nsd_arguments_apply(const nsd_arguments *arguments, cl_uint count, cl_kernel kernel)
{
    NSD_REQUIRE(!arguments->incomplete, NSD_UNSUPPORTED, "its arguments could not be recorded");
    cl_uint given = 0;
    for (unsigned i = 0; i < arguments->count; i++) {
        NSD_TRY(nsd_opencl(apply(&arguments->entries[i], kernel), "set a kernel argument"));
        given += arguments->entries[i].kind != NSD_EXEC_INFO;
    }
    NSD_REQUIRE(given == count, NSD_BAD_ARGUMENT, "%u of its %u arguments are set", given, count);
    return NSD_OK;
}
