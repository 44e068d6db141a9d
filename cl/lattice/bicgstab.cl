/* Turns BiCGStab's sums into its coefficients, with a work-item for each right-hand side. A
 * breakdown leaves one that is not finite, which reaches that right-hand side's residual. */
// lint: -DPRECISION=64 -DLANES=1
#include <nearside/lattice/algebra.clh>
#include <nearside/lattice/arguments.clh>
#include <nearside/lattice/bicgstab.clh>

/* a / b, without squares that might leave the range of a float. */
static wide2 quotient(wide2 a, wide2 b)
{
    const wide size = fabs(b.x) + fabs(b.y);
    b /= size;
    return wide_product(a / size, (wide2)(b.x, -b.y)) / (b.x * b.x + b.y * b.y);
}

/* The sums are |t|^2, r^+ t and |r|^2. t is zero if half of the step has solved the system.
 *
 * The omega that minimises r is small where r and t are nearly orthogonal, and rho then drowns in
 * rounding. Sleijpen and van der Vorst (Numer. Algorithms 10, 1995) bound it from below. */
static wide2 omega_of(wide4 sums)
{
    const wide min_cosine = 0.7F;
    if (sums.x == 0)
        return 0;
    const wide2 dot = (wide2)(sums.y, -sums.z);
    const wide cosine = hypot(dot.x, dot.y) / (sqrt(sums.x) * sqrt(sums.w));
    return dot / sums.x * fmax((wide)1, min_cosine / cosine);
}

#define SCALAR_IN(row) scalars[(row)*rhs_count + j]

__kernel void bicgstab_scalars(__global wide2 *scalars, const __global wide4 *sums, uint taken,
                               nsd_rhs_bits skipped)
{
    const uint j = get_global_id(0), rhs_count = get_global_size(0);
    if (has_rhs(skipped, j))
        return;
    const wide2 dot = sums[j].yz;
    if (taken == NSD_SHADOW_WITH_V) {
        SCALAR_IN(NSD_SIGMA) = dot;
        SCALAR_IN(NSD_ALPHA) = quotient(SCALAR_IN(NSD_RHO), dot);
    } else if (taken == NSD_R_WITH_T) {
        SCALAR_IN(NSD_OMEGA) = omega_of(sums[j]);
    } else {
        SCALAR_IN(NSD_RHO) = dot;
        SCALAR_IN(NSD_BETA_OMEGA) = quotient(dot, SCALAR_IN(NSD_SIGMA));
        SCALAR_IN(NSD_BETA) = quotient(SCALAR_IN(NSD_BETA_OMEGA), SCALAR_IN(NSD_OMEGA));
    }
}
