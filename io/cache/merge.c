#include "io/cache/merge.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_MEMBER_BYTES = 128 << 10,
    MAX_MERGED_BYTES = 1 << 20
};

/* The merged requests that fit the buffer at once. */
typedef struct {
    nsd_ring *ring;
    char *buffer;
    size_t used, count;
    nsd_request merged[NSD_MAX_REQUESTS];
    struct {
        nsd_request **first;
        size_t count;
    } members[NSD_MAX_REQUESTS];
    nsd_traffic traffic;
} merged_batch;

static int by_position(const void *a, const void *b)
{
    const nsd_request *left = *(nsd_request *const *)a, *right = *(nsd_request *const *)b;
    if (left->descriptor != right->descriptor)
        return left->descriptor - right->descriptor;
    if (left->writes != right->writes)
        return left->writes - right->writes;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static uint64_t end_of(const nsd_request *request)
{
    return request->offset + request->bytes;
}

static bool can_use_buffer(const nsd_request *request)
{
    return request->queues && !request->error && !request->padding;
}

static bool can_merge(const nsd_request *request)
{
    return can_use_buffer(request) && request->bytes <= MAX_MEMBER_BYTES;
}

static bool bounces(const nsd_request *request)
{
    return can_use_buffer(request) && request->scattered && request->bytes > NSD_REQUEST_BYTES;
}

static bool joins(const nsd_request *first, const nsd_request *last, const nsd_request *next)
{
    return can_merge(last) && can_merge(next) && next->descriptor == last->descriptor &&
           next->writes == last->writes && next->offset - end_of(last) <= next->max_gap &&
           end_of(next) - first->offset <= MAX_MERGED_BYTES;
}

static void count_request(nsd_traffic *traffic, const nsd_request *request)
{
    traffic->requests[request->writes]++;
    traffic->bytes[request->writes] += request->done;
}

/* After a failure each member is retried alone, since the bad block may be in another or a gap. */
static void complete_member(merged_batch *all, const nsd_request *merged, nsd_request *member)
{
    if (merged->error) {
        nsd_perform_requests(NULL, member, 1);
        count_request(&all->traffic, member);
    } else if (!merged->writes) {
        memcpy(member->memory, merged->memory + (member->offset - merged->offset), member->bytes);
    }
}

static void perform(merged_batch *all)
{
    nsd_perform_requests(all->ring, all->merged, all->count);
    for (size_t i = 0; i < all->count; i++) {
        nsd_request **members = all->members[i].first;
        count_request(&all->traffic, &all->merged[i]);
        if (all->merged[i].memory == members[0]->memory)
            members[0]->error = all->merged[i].error;
        else
            for (size_t member = 0; member < all->members[i].count; member++)
                complete_member(all, &all->merged[i], members[member]);
    }
    all->used = all->count = 0;
}

static void add(merged_batch *all, nsd_request **members, size_t count)
{
    nsd_request merged = *members[0];
    if (count > 1 || bounces(&merged)) {
        merged.bytes = end_of(members[count - 1]) - merged.offset;
        if (all->used + merged.bytes > NSD_MERGE_BUFFER_BYTES)
            perform(all);
        merged.memory = all->buffer + all->used;
        all->used += merged.bytes + -merged.bytes % NSD_MAX_BLOCK_BYTES;
        for (size_t i = 0; i < count && merged.writes; i++)
            memcpy(merged.memory + (members[i]->offset - merged.offset), members[i]->memory,
                   members[i]->bytes);
    }
    all->members[all->count].first = members;
    all->members[all->count].count = count;
    all->merged[all->count++] = merged;
}

nsd_traffic nsd_perform_merged(nsd_ring *ring, char *buffer, nsd_request *requests, size_t count)
{
    nsd_request *sorted[NSD_MAX_REQUESTS];
    merged_batch all = {.ring = ring, .buffer = buffer};
    for (size_t i = 0; i < count; i++)
        sorted[i] = &requests[i];
    qsort((void *)sorted, count, sizeof(nsd_request *), by_position);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && joins(sorted[first], sorted[end - 1], sorted[end]))
            end++;
        add(&all, sorted + first, end - first);
    }
    perform(&all);
    return all.traffic;
}
