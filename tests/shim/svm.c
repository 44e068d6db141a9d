/* The coarse-grained SVM of a discrete card, after ROCm/clr's rocvirtual.cpp and
 * intel/compute-runtime's enqueue_svm.h: a copy on each side, under one address. The real device
 * has the host's addresses, so its copy is elsewhere. Arguments are translated, and so are aligned
 * pointers in the data that a copy moves. NVIDIA's is played as it was measured: a map or an unmap
 * copies its range in the queue's order, whatever the range's protection. */
#include "tests/shim/inside.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct block {
    char *host, *device;
    char *dma; /* NVIDIA's: the host's copy at addresses that are never protected */
    size_t bytes;
    size_t written_bytes; /* of the latest map, which its unmap copies to the device */
    bool committed;
    struct block *next;
} block;

static block *blocks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool plays_amd(void)
{
    return shim_cards[shim_played.card].vendor == SHIM_AMD;
}

static bool plays_nvidia(void)
{
    return shim_cards[shim_played.card].vendor == SHIM_NVIDIA;
}

static block *find(const void *pointer, bool unlink)
{
    pthread_mutex_lock(&lock);
    block **link = &blocks;
    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->host >= (*link)->bytes)
        link = &(*link)->next;
    block *found = *link;
    if (found && unlink)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

void *shim_on_device(const void *pointer)
{
    const block *found = find(pointer, false);
    return found ? found->device + ((const char *)pointer - found->host) : (void *)pointer;
}

typedef struct {
    char *data;
    size_t bytes;
    bool on_device;
    cl_event done;
} translation;

static void translate_pointers(cl_event copied, cl_int state, void *context)
{
    (void)copied, (void)state;
    translation *work = context;
    pthread_mutex_lock(&lock);
    for (const block *each = blocks; each; each = each->next) {
        const uintptr_t from = (uintptr_t)(work->on_device ? each->host : each->device);
        const uintptr_t to = (uintptr_t)(work->on_device ? each->device : each->host);
        for (size_t at = 0; at + sizeof from <= work->bytes; at += sizeof from) {
            uintptr_t word;
            memcpy(&word, work->data + at, sizeof word);
            if (word - from < each->bytes)
                memcpy(work->data + at, &(uintptr_t){word - from + to}, sizeof word);
        }
    }
    pthread_mutex_unlock(&lock);
    clSetUserEventStatus(work->done, CL_COMPLETE);
    REAL(clReleaseEvent)(work->done);
    free(work);
}

cl_int shim_svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                     size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    char *real_to = shim_on_device(to), *real_from = shim_on_device(from);
    if (real_to == to && real_from == from)
        return REAL(clEnqueueSVMMemcpy)(queue, blocking, to, from, size, waits, wait_list, event);
    cl_context context;
    cl_event copied;
    translation *work = malloc(sizeof *work);
    if (!work || clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) ||
        REAL(clEnqueueSVMMemcpy)(queue, CL_FALSE, real_to, real_from, size, waits, wait_list,
                                 &copied))
        abort();
    *work = (translation){real_to, size, real_to != to, clCreateUserEvent(context, NULL)};
    const cl_int code = REAL(clEnqueueBarrierWithWaitList)(queue, 1, &work->done, event);
    clSetEventCallback(copied, CL_COMPLETE, translate_pointers, work);
    REAL(clReleaseEvent)(copied);
    return code == CL_SUCCESS && blocking ? clFinish(queue) : code;
}

/* AMD only reserves the host's addresses, until the first map. */
void *shim_svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    const shim_card_facts *card = &shim_cards[shim_played.card];
    const bool fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (fine && card->vendor == SHIM_INTEL)
        return NULL;
    /* NVIDIA's driver now and then refuses an allocation that it has room for. */
    static _Atomic unsigned allocations;
    if (plays_nvidia() && ++allocations % 8 == 0)
        return NULL;
    char *device = REAL(clSVMAlloc)(context, flags, size, alignment);
    if (!device || !shim_played.card || card->integrated || fine || shim_played.one_svm_copy)
        return device;
    char *host = mmap(NULL, size, plays_amd() ? PROT_NONE : PROT_READ | PROT_WRITE,
                      (plays_nvidia() ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS, -1, 0);
    char *dma = plays_nvidia() ? mremap(host, 0, size, MREMAP_MAYMOVE) : NULL;
    block *made = malloc(sizeof *made);
    if (!made || host == MAP_FAILED || dma == MAP_FAILED)
        abort();
    memset(device, 0xa5, size);
    pthread_mutex_lock(&lock);
    *made = (block){host, device, dma, size, .next = blocks};
    blocks = made;
    pthread_mutex_unlock(&lock);
    return host;
}

void shim_svm_free(cl_context context, void *pointer)
{
    block *found = find(pointer, true);
    REAL(clSVMFree)(context, found ? found->device : pointer);
    if (found)
        munmap(found->host, found->bytes);
    if (found && found->dma)
        munmap(found->dma, found->bytes);
    free(found);
}

/* AMD copies with the CPU, on a thread that blocks SIGSEGV, so a protected page kills the process.
 */
static void copy_in_order(cl_command_queue queue, void *to, const void *from, size_t bytes)
{
    sigset_t blocked, before;
    sigemptyset(&blocked);
    if (plays_amd())
        sigaddset(&blocked, SIGSEGV);
    clFinish(queue);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    memcpy(to, from, bytes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void copy_by_dma(cl_command_queue queue, const block *owner, char *pointer, size_t bytes,
                        bool to_host)
{
    char *host = owner->dma + (pointer - owner->host);
    if (bytes && shim_svm_copy(queue, CL_FALSE, to_host ? host : pointer, to_host ? pointer : host,
                               bytes, 0, NULL, NULL))
        abort();
}

/* Intel copies to the host even for CL_MAP_WRITE_INVALIDATE_REGION. */
bool shim_svm_map(cl_command_queue queue, cl_map_flags flags, void *pointer, size_t size)
{
    block *found = find(pointer, false);
    if (!found)
        return false;
    if (plays_amd() && !found->committed)
        found->committed = mprotect(found->host, found->bytes, PROT_READ | PROT_WRITE) == 0;
    if (found->dma)
        copy_by_dma(queue, found, pointer, flags == CL_MAP_WRITE_INVALIDATE_REGION ? 0 : size,
                    true);
    else if (!plays_amd() || flags != CL_MAP_WRITE_INVALIDATE_REGION)
        copy_in_order(queue, pointer, shim_on_device(pointer), size);
    found->written_bytes = flags == CL_MAP_READ ? 0 : size;
    return true;
}

bool shim_svm_unmap(cl_command_queue queue, void *pointer)
{
    const block *found = find(pointer, false);
    if (found && found->dma)
        copy_by_dma(queue, found, pointer, found->written_bytes, false);
    else if (found)
        copy_in_order(queue, shim_on_device(pointer), pointer, found->written_bytes);
    return found;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return REAL(clSetKernelArgSVMPointer)(kernel, index, shim_on_device(pointer));
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info key, size_t size,
                           const void *value)
{
    if (key != CL_KERNEL_EXEC_INFO_SVM_PTRS || size < sizeof(void *))
        return REAL(clSetKernelExecInfo)(kernel, key, size, value);
    void **pointers = malloc(size);
    if (!pointers)
        abort();
    for (size_t i = 0; i < size / sizeof *pointers; i++)
        pointers[i] = shim_on_device(((void *const *)value)[i]);
    const cl_int code = REAL(clSetKernelExecInfo)(kernel, key, size, pointers);
    free(pointers);
    return code;
}
