#include "host/managed/loan.h"

#include "host/managed/cache/requests.h"
#include "host/managed/claims.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/hold.h"
#include "host/managed/vm/faults.h"

/* A page counts its holds and its exposures in 16 bits. */
enum {
    MAX_LOANS = 1 << 14
};

/* The use must have been checked. */
static nsd_pages pages_of(const nsd_managed_use *use)
{
    nsd_pages pages = {0};
    nsd_locate_use(use, &pages);
    return pages;
}

static nsd_status check(const nsd_loan *loan, bool *available)
{
    *available = loan->use_count <= MAX_LOANS;
    NSD_REQUIRE(*available, NSD_BAD_ARGUMENT, "a command may use %d ranges of managed memory",
                MAX_LOANS);
    for (size_t i = 0; i < loan->use_count; i++) {
        nsd_pages pages;
        NSD_TRY(nsd_locate_use(&loan->uses[i], &pages));
        const nsd_allocation *each = pages.allocation;
        NSD_TRY(nsd_require_intact(each));
        *available &= !each->loans || (each->lent_to == loan->to && each->loans < MAX_LOANS);
        *available &= loan->to == NSD_HOST || !each->has_waiter;
    }
    return NSD_OK;
}

static void count_loan(const nsd_loan *loan)
{
    for (size_t i = 0; i < loan->use_count; i++) {
        const nsd_pages pages = pages_of(&loan->uses[i]);
        pages.allocation->loans++;
        pages.allocation->lent_to = loan->to;
        if (loan->to == NSD_HOST)
            nsd_add_holds(pages);
        else
            pages.allocation->launches++;
    }
}

/* While emulated pages are exposed, the host's stores go to the device's copy too. */
static nsd_status move(const nsd_managed_use *use, nsd_location to)
{
    const nsd_pages pages = pages_of(use);
    const bool writes = use->access == NSD_MANAGED_READ_WRITE;
    if (to == NSD_DEVICE)
        return nsd_bring_to_device(pages, writes || nsd_is_emulated(pages), NULL);
    NSD_TRY(nsd_catch_faults());
    return nsd_move_pages(pages, (nsd_touch){.by = NSD_HOST, .writes = writes});
}

static nsd_status move_and_wait(const nsd_loan *loan)
{
    for (size_t i = 0; i < loan->use_count; i++)
        NSD_TRY(move(&loan->uses[i], loan->to));
    for (size_t i = 0; i < loan->use_count; i++) {
        nsd_allocation *each = pages_of(&loan->uses[i]).allocation;
        const uint64_t issued = each->transfers.issued;
        NSD_TRY(nsd_watch_transfers(each, issued));
        while (each->transfers.completed < issued && each->failure.status == NSD_OK)
            nsd_managed_wait();
        NSD_TRY(nsd_require_intact(each));
    }
    return NSD_OK;
}

/* A failure here marks the allocation as lost, which the next loan reports. */
static void end(nsd_loan *loan)
{
    for (size_t i = 0; i < loan->use_count; i++) {
        const nsd_pages pages = pages_of(&loan->uses[i]);
        pages.allocation->loans--;
        if (loan->to == NSD_HOST)
            nsd_drop_holds(pages);
        else if (nsd_is_emulated(pages))
            nsd_conceal(pages);
        if (pages.allocation->has_waiter && !pages.allocation->loans)
            nsd_ring_doorbell();
    }
    loan->granted = false;
}

static nsd_status try_locked(nsd_loan *loan)
{
    bool available;
    NSD_TRY(check(loan, &available));
    if (!available)
        return NSD_OK;
    count_loan(loan);
    nsd_status status = move_and_wait(loan);
    for (size_t i = 0; i < loan->use_count && loan->to == NSD_DEVICE; i++)
        if (nsd_is_emulated(pages_of(&loan->uses[i])))
            status = nsd_first_failure(status, nsd_expose(pages_of(&loan->uses[i])));
    loan->granted = true;
    if (status != NSD_OK)
        end(loan);
    return status;
}

nsd_status nsd_loan_try(nsd_loan *loan)
{
    NSD_TRY_LOCKED(try_locked(loan));
    return NSD_OK;
}

void nsd_loan_end(nsd_loan *loan)
{
    if (!loan->granted)
        return;
    nsd_managed_lock();
    end(loan);
    nsd_managed_unlock();
}

void *nsd_managed_alias(const void *start)
{
    nsd_managed_lock();
    const nsd_allocation *allocation = nsd_find_allocation(start);
    void *alias = allocation ? allocation->storage.alias : NULL;
    nsd_managed_unlock();
    return alias;
}
