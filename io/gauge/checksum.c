#include "io/gauge/checksum.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/formats.h"

#include <zlib.h>

/* SciDAC rotates each site's CRC, and MILC each word, left by its index modulo these. Terms a
 * period apart rotate by the same amount, so they are combined first and rotated once. */
static const unsigned periods[2] = {29, 31};

static uint32_t rotate_left(uint32_t word, unsigned by)
{
    return word << by | word >> (-by & 31);
}

/* The XOR of the CRCs of every `period`th site. A CRC is affine in its data, so this is the CRC of
 * the sites' XOR, which is faster. For an even number of sites, the CRC of zeros is XORed in too.
 */
static uint32_t crc_of_every(const unsigned char *stored, size_t site_bytes, size_t count,
                             unsigned period, uint32_t crc_of_zeros)
{
    unsigned char combined[NSD_SITE_REALS * sizeof(double)] = {0};
    uint32_t correction = crc_of_zeros;
    for (size_t site = 0; site < count; site += period, correction ^= crc_of_zeros)
        for (size_t i = 0; i < site_bytes; i++)
            combined[i] ^= stored[site * site_bytes + i];
    return (uint32_t)crc32(0, combined, (uInt)site_bytes) ^ correction;
}

static void add_scidac(const unsigned char *stored, size_t site_bytes, uint64_t first, size_t count,
                       nsd_sums *sums)
{
    static const unsigned char zeros[NSD_SITE_REALS * sizeof(double)];
    const uint32_t crc_of_zeros = (uint32_t)crc32(0, zeros, (uInt)site_bytes);
    for (int i = 0; i < 2; i++) {
        for (size_t phase = 0; phase < nsd_min(periods[i], count); phase++) {
            const uint32_t crc = crc_of_every(stored + phase * site_bytes, site_bytes,
                                              count - phase, periods[i], crc_of_zeros);
            sums->word[i] ^= rotate_left(crc, (unsigned)((first + phase) % periods[i]));
        }
    }
}

static uint32_t milc_sum(const unsigned char *stored, bool big_endian, uint64_t first, size_t words,
                         unsigned period)
{
    uint32_t sum = 0;
    for (size_t phase = 0; phase < period; phase++) {
        uint32_t combined = 0;
        for (size_t i = phase; i < words; i += period)
            combined ^= nsd_load_32(stored + 4 * i, big_endian);
        sum ^= rotate_left(combined, (unsigned)((first + phase) % period));
    }
    return sum;
}

static uint32_t nersc_sum(const unsigned char *stored, bool big_endian, size_t words)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < words; i++)
        sum += nsd_load_32(stored + 4 * i, big_endian);
    return sum;
}

void nsd_sums_add_sites(const nsd_gauge_header *header, const unsigned char *stored, uint64_t first,
                        size_t count, nsd_sums *sums)
{
    const size_t site_words = nsd_site_bytes(header) / 4, words = count * site_words;
    if (header->format == NSD_FORMAT_NERSC) {
        sums->word[0] += nersc_sum(stored, header->big_endian, words);
    } else if (header->format == NSD_FORMAT_MILC) {
        for (int i = 0; i < 2; i++)
            sums->word[i] ^=
                milc_sum(stored, header->big_endian, first * site_words, words, periods[i]);
    } else {
        add_scidac(stored, nsd_site_bytes(header), first, count, sums);
    }
}

void nsd_sums_merge(nsd_gauge_format format, nsd_sums part, nsd_sums *sums)
{
    for (int i = 0; i < 2; i++) {
        if (format == NSD_FORMAT_NERSC)
            sums->word[i] += part.word[i];
        else
            sums->word[i] ^= part.word[i];
    }
}

/* Counts the ranks that have each bit set. Both the sum and the XOR follow from the counts. */
nsd_status nsd_sums_reduce(nsd_gauge_format format, const nsd_comm *comm, nsd_sums *sums)
{
    double ranks_with[64];
    for (unsigned bit = 0; bit < 64; bit++)
        ranks_with[bit] = sums->word[bit / 32] >> bit % 32 & 1;
    NSD_TRY(nsd_comm_sum(comm, ranks_with, NSD_COUNT_OF(ranks_with)));
    *sums = (nsd_sums){0};
    for (unsigned bit = 0; bit < 64; bit++) {
        const uint32_t count = (uint32_t)ranks_with[bit];
        sums->word[bit / 32] += (format == NSD_FORMAT_NERSC ? count : count % 2) << bit % 32;
    }
    return NSD_OK;
}
