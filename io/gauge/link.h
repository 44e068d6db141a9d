/* One link as files and host fields hold it: three rows of three complex numbers. */
#ifndef NSD_IO_GAUGE_LINK_H
#define NSD_IO_GAUGE_LINK_H

#include <stdbool.h>

enum {
    NSD_ROW_REALS = 6,
    NSD_LINK_REALS = 3 * NSD_ROW_REALS,
    NSD_SITE_REALS = 4 * NSD_LINK_REALS
};

/* Fewer sites than this are not worth a thread. */
enum {
    NSD_GAUGE_GRAIN = 2048
};

/* conj(row 0 x row 1), which is the third row of a matrix in SU(3). */
static inline void nsd_third_row(const double *restrict rows, double *restrict third)
{
    const double *a = rows, *b = rows + NSD_ROW_REALS;
    for (int i = 0; i < NSD_ROW_REALS; i += 2) {
        const int j = (i + 2) % NSD_ROW_REALS, k = (i + 4) % NSD_ROW_REALS;
        third[i] = (a[j] * b[k] - a[j + 1] * b[k + 1]) - (a[k] * b[j] - a[k + 1] * b[j + 1]);
        third[i + 1] = (a[k] * b[j + 1] + a[k + 1] * b[j]) - (a[j] * b[k + 1] + a[j + 1] * b[k]);
    }
}

/* The sum of conj(a) b over a row. */
static inline void nsd_row_overlap(const double *a, const double *b, double *re, double *im)
{
    *re = *im = 0;
    for (int i = 0; i < NSD_ROW_REALS; i += 2) {
        *re += a[i] * b[i] + a[i + 1] * b[i + 1];
        *im += a[i] * b[i + 1] - a[i + 1] * b[i];
    }
}

static inline double nsd_row_norm2(const double *row)
{
    double sum = 0;
    for (int i = 0; i < NSD_ROW_REALS; i += 2)
        sum += row[i] * row[i] + row[i + 1] * row[i + 1];
    return sum;
}

static inline bool nsd_link_is_zero(const double *link)
{
    for (int i = 0; i < NSD_LINK_REALS; i++)
        if (link[i] != 0)
            return false;
    return true;
}

#endif
