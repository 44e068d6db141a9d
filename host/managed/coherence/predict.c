#include "host/managed/coherence/predict.h"

#include "host/managed/coherence/allocation.h"

enum {
    MIN_WRITTEN = 3,
    MAX_SAMPLES = 64,
    GUESSES_A_WRITE = 16,
    MAX_GUESSES = 512
};

bool nsd_predict_write(nsd_pages pages)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_prediction *prediction = &allocation->prediction;
    nsd_page *page = &allocation->pages[pages.first];
    if (!nsd_is_lone(pages) || page->resident != NSD_DEVICE || page->read_mostly)
        return false;
    if (prediction->guesses) {
        prediction->guesses--;
        return true;
    }
    page->sampled = true;
    if (++prediction->samples > MAX_SAMPLES) {
        prediction->samples /= 2;
        prediction->written /= 2;
    }
    return false;
}

void nsd_note_write(nsd_allocation *allocation, size_t page)
{
    nsd_prediction *prediction = &allocation->prediction;
    if (!allocation->pages[page].sampled)
        return;
    allocation->pages[page].sampled = false;
    prediction->written++;
    if (prediction->written >= MIN_WRITTEN && 2 * prediction->written > prediction->samples)
        prediction->guesses = (unsigned)nsd_min(prediction->guesses + GUESSES_A_WRITE, MAX_GUESSES);
}
