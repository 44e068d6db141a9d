#include "host/lattice/field/encoding.h"

#include <complex.h>
#include <math.h>
#include <string.h>

static const double max_digit = 16383, digit_step = 65536;

static uint32_t link_digit(double value)
{
    return (uint32_t)lrint(fmin(fmax((value + 1) * 0x1p15, 0), UINT16_MAX));
}

static void encode_bounded(const double *reals, unsigned count, uint32_t *words)
{
    for (unsigned i = 0; i < count; i += 2)
        words[i / 2] = link_digit(reals[i + 1]) << 16 | link_digit(reals[i]);
}

static void decode_bounded(const uint32_t *words, unsigned count, double *reals)
{
    for (unsigned i = 0; i < count; i++)
        reals[i] = (i % 2 ? words[i / 2] >> 16 : words[i / 2] & UINT16_MAX) * 0x1p-15 - 1;
}

/* NaN if any of the reals is. */
static double max_magnitude(const double reals[NSD_SPINOR_REALS])
{
    double largest = 0x1p-94;
    for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
        if (fabs(reals[i]) > largest || isnan(reals[i]))
            largest = fabs(reals[i]);
    return largest;
}

static void encode_scaled(const double reals[NSD_SPINOR_REALS], uint32_t *words)
{
    const float scale = (float)(max_magnitude(reals) / max_digit / digit_step);
    const double factor = 1 / (scale * digit_step);
    memcpy(&words[NSD_SPINOR_REALS / 2], &scale, sizeof scale);
    for (unsigned i = 0; i < NSD_SPINOR_REALS; i += 2)
        words[i / 2] =
            ((uint32_t)lrint(factor * reals[i + 1]) << 16) + (uint32_t)lrint(factor * reals[i]);
}

static void decode_scaled(const uint32_t *words, double reals[NSD_SPINOR_REALS])
{
    float scale;
    memcpy(&scale, &words[NSD_SPINOR_REALS / 2], sizeof scale);
    for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
        reals[i] = (double)scale * (int32_t)(i % 2 ? words[i / 2] : words[i / 2] << 16);
}

void nsd_encode_half(nsd_site_format format, const double *reals, uint32_t *words)
{
    if (format.reals != NSD_SPINOR_REALS)
        encode_bounded(reals, format.records * format.reals, words);
    else
        for (unsigned i = 0; i < format.records; i++)
            encode_scaled(reals + i * format.reals, words + i * nsd_stored_reals(format));
}

void nsd_decode_half(nsd_site_format format, const uint32_t *words, double *reals)
{
    if (format.reals != NSD_SPINOR_REALS)
        decode_bounded(words, format.records * format.reals, reals);
    else
        for (unsigned i = 0; i < format.records; i++)
            decode_scaled(words + i * nsd_stored_reals(format), reals + i * format.reals);
}

/* The length of a vector of numbers up to 1. It is 0 where its square is near underflow. */
static double length_of(const double *reals, unsigned count)
{
    double squares = 0;
    for (unsigned i = 0; i < count; i++)
        squares += reals[i] * reals[i];
    return squares > 0x1p-900 ? sqrt(squares) : 0;
}

/* The point of the ball for the unit vector (first, rest). -1 has the whole boundary. Its radius is
 * the tangent of a quarter of the vector's angle, found by halving twice. */
static void find_point(double first, const double *rest, unsigned dimensions, double *point)
{
    const double length = length_of(rest, dimensions);
    const double larger = sqrt(first * first + length * length) + fabs(first);
    const double sine = first < 0 ? larger : length, cosine = first < 0 ? length : larger;
    const double radius = sine / (cosine + sqrt(sine * sine + cosine * cosine));
    for (unsigned i = 0; i < dimensions; i++)
        point[i] = radius * (length > 0 ? rest[i] / length : i == 0);
}

void nsd_factor_link(const double *link, double reals[8])
{
    double complex u[2][3];
    memcpy(u, link, sizeof u);
    const double corner = length_of(link, 2);
    const double complex phase = corner > 0 ? u[0][0] / corner : 1;
    const double complex q[3] = {1, phase * conj(u[0][1]) / (1 + corner),
                                 phase * conj(u[0][2]) / (1 + corner)};
    /* A reflection undoes itself, so applying it to row 1 leaves (0, alpha, beta). */
    const double complex step = (1 + corner) * (u[1][0] + u[1][1] * q[1] + u[1][2] * q[2]);
    const double complex alpha = u[1][1] - step * conj(q[1]), beta = u[1][2] - step * conj(q[2]);
    memcpy(reals, q + 1, 2 * sizeof *q);
    find_point(creal(phase), (double[]){cimag(phase)}, 1, reals + 4);
    find_point(creal(alpha), (double[]){cimag(alpha), creal(beta), cimag(beta)}, 3, reals + 5);
}
