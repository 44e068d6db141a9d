/* Updates of the links under the Wilson action. host/lattice/heat_bath/link_box.h describes the box
 * and its links. No shape is compiled in, so that every grid of ranks rounds alike. */
// lint: -DFP64=1 -DGROUP_SIZE=128 -DTILE_CELLS=32 -DPLAQUETTE_SITES=16
#define PRECISION 32
#define LANES 1
#include <nearside/lattice/su2.clh>

#define LINK_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

typedef struct {
    uint index;  /* lexicographic in the box */
    uint parity; /* of its coordinates in the box */
} site;

NSD_INLINE uint volume_of(uint4 extent)
{
    return extent.x * extent.y * extent.z * extent.w;
}

NSD_INLINE uint4 coordinates(uint4 extent, uint index)
{
    const uint y = index / extent.x, z = y / extent.y, t = z / extent.z;
    return (uint4)(index - y * extent.x, y - z * extent.y, z - t * extent.z, t);
}

NSD_INLINE site site_at(uint4 extent, uint4 at)
{
    const site s = {at.x + extent.x * (at.y + extent.y * (at.z + extent.z * at.w)),
                    (at.x + at.y + at.z + at.w) & 1};
    return s;
}

/* Component mu, without a branch. */
NSD_INLINE uint along(uint4 v, uint mu)
{
    const uint2 pair = mu & 2 ? v.zw : v.xy;
    return mu & 1 ? pair.y : pair.x;
}

/* What a step along mu adds to a site's index, around the box. */
NSD_INLINE uint step_along(uint4 extent, uint4 at, uint mu, bool forward)
{
    const uint length = along(extent, mu);
    const uint stride =
        along((uint4)(1, extent.x, extent.x * extent.y, extent.x * extent.y * extent.z), mu);
    if (forward)
        return stride * (along(at, mu) == length - 1 ? 1 - length : 1);
    return stride * (along(at, mu) == 0 ? length - 1 : UINT_MAX);
}

NSD_INLINE site moved(site s, uint step)
{
    const site next = {s.index + step, s.parity ^ 1};
    return next;
}

/* The first of a link's three words, which are TILE_CELLS apart. */
NSD_INLINE size_t word_of(site s, uint mu)
{
    const uint cell = s.index / 2;
    return (size_t)(8 * (cell / TILE_CELLS) + 2 * mu + s.parity) * (3 * TILE_CELLS) +
           cell % TILE_CELLS;
}

NSD_INLINE matrix with_third_row(matrix u)
{
    UNROLLED (i, 3) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        u.at[6 + i] = conjugate(
            plus_product(product(u.at[j], u.at[3 + k]), times_i_to(u.at[k], 2), u.at[3 + j]));
    }
    return u;
}

NSD_INLINE matrix load_link(const __global float4 *links, site s, uint mu)
{
    matrix u;
    UNROLLED (i, 3) {
        const float4 word = links[word_of(s, mu) + (size_t)i * TILE_CELLS];
        u.at[2 * i] = number_of(word.x, word.y);
        u.at[2 * i + 1] = number_of(word.z, word.w);
        u.at[6 + i] = number_of(0, 0);
    }
    return with_third_row(u);
}

NSD_INLINE void store_link(__global float4 *links, site s, uint mu, matrix u)
{
    UNROLLED (i, 3) {
        const number a = u.at[2 * i], b = u.at[2 * i + 1];
        links[word_of(s, mu) + (size_t)i * TILE_CELLS] = (float4)(a.re, a.im, b.re, b.im);
    }
}

NSD_INLINE matrix times(matrix a, matrix b)
{
    matrix c;
    UNROLLED (i, 9) {
        const int row = i - i % 3, column = i % 3;
        c.at[i] = plus_product(
            plus_product(product(a.at[row], b.at[column]), a.at[row + 1], b.at[3 + column]),
            a.at[row + 2], b.at[6 + column]);
    }
    return c;
}

/* sum + a b c for matrices of SU(3), whose product needs only two rows multiplied. */
NSD_INLINE matrix plus_path(matrix sum, matrix a, matrix b, matrix c)
{
    const matrix path = with_third_row(times(times(a, b), c));
    UNROLLED (i, 9)
        sum.at[i] = plus_scaled(sum.at[i], 1, path.at[i]);
    return sum;
}

/* The link times the sum of its staples: of all six, or only of those that start forward. */
NSD_INLINE matrix plaquettes_of(const __global float4 *links, uint4 extent, uint4 at, uint mu,
                                bool only_forward)
{
    const site here = site_at(extent, at);
    const uint ahead = step_along(extent, at, mu, true);
    matrix sum;
    UNROLLED (i, 9)
        sum.at[i] = number_of(0, 0);
    ROLLED
    for (uint turn = 1; turn < AXES; turn++) {
        const uint nu = (mu + turn) % AXES;
        sum = plus_path(sum, load_link(links, here, nu),
                        load_link(links, moved(here, step_along(extent, at, nu, true)), mu),
                        adjoint(load_link(links, moved(here, ahead), nu)));
        if (only_forward)
            continue;
        const site below = moved(here, step_along(extent, at, nu, false));
        sum = plus_path(sum, adjoint(load_link(links, below, nu)), load_link(links, below, mu),
                        load_link(links, moved(below, ahead), nu));
    }
    return times(load_link(links, here, mu), adjoint(sum));
}

/* Gram-Schmidt on two rows of three complex numbers, in the precision of `type`. */
#define DEFINE_ORTHONORMALIZE(name, type)                                                          \
    NSD_INLINE void name(type rows[12])                                                            \
    {                                                                                              \
        UNROLLED (row, 2) {                                                                        \
            type *v = rows + 6 * row, overlap_re = 0, overlap_im = 0, norm2 = 0;                   \
            UNROLLED (i, 3) {                                                                      \
                overlap_re += rows[2 * i] * v[2 * i] + rows[2 * i + 1] * v[2 * i + 1];             \
                overlap_im += rows[2 * i] * v[2 * i + 1] - rows[2 * i + 1] * v[2 * i];             \
            }                                                                                      \
            UNROLLED (i, 6) {                                                                      \
                if (row == 1)                                                                      \
                    v[i] -= overlap_re * rows[i] + (i % 2 ? 1 : -1) * overlap_im * rows[i ^ 1];    \
                norm2 += v[i] * v[i];                                                              \
            }                                                                                      \
            const type scale = rsqrt(norm2);                                                       \
            UNROLLED (i, 6)                                                                        \
                v[i] *= scale;                                                                     \
        }                                                                                          \
    }

DEFINE_ORTHONORMALIZE(orthonormalize, float)
DEFINE_ORTHONORMALIZE(orthonormalize_wide, wide)

/* Rebuilding third rows would double a link's rounding error with every sweep. */
NSD_INLINE void store_projected(__global float4 *links, site s, uint mu, matrix u)
{
    float rows[12];
    UNROLLED (i, 12)
        rows[i] = i % 2 ? u.at[i / 2].im : u.at[i / 2].re;
    orthonormalize(rows);
    UNROLLED (i, 6)
        u.at[i] = number_of(rows[2 * i], rows[2 * i + 1]);
    store_link(links, s, mu, u);
}

/* Updates the link in its three SU(2) subgroups: by the heat bath, or else by the reflection that
 * keeps the action. */
NSD_INLINE void update_link(__global float4 *links, uint4 extent, uint4 at, uint mu, bool heat,
                            float beta, uint4 counter, uint2 key)
{
    const site here = site_at(extent, at);
    matrix w = plaquettes_of(links, extent, at, mu, false), u = load_link(links, here, mu);
    UNROLLED (subgroup, 3) {
        const int i = subgroup / 2, j = subgroup == 0 ? 1 : 2;
        const float4 part = su2_part(w, i, j);
        const float norm2 = dot(part, part);
        const float4 old = norm2 > 1e-30F ? part * rsqrt(norm2) : (float4)(1, 0, 0, 0);
        const float4 fresh =
            heat ? su2_heat_bath(old, 2 * beta * sqrt(norm2) * (1.0F / 3), counter, key)
                 : su2_adjoint(old);
        const float4 g = su2_product(fresh, su2_adjoint(old));
        u = su2_rotate(g, u, i, j);
        w = su2_rotate(g, w, i, j);
        counter.w += 2 * MAX_ATTEMPTS;
    }
    store_projected(links, here, mu, u);
}

/* Finds the work-item's site among the rank's own of `parity`. False if it has none. */
NSD_INLINE bool find_own_site(uint4 extent, uint4 margin, uint parity, uint4 *at)
{
    const uint4 own = extent - 2 * margin;
    const uint index = 2 * (uint)get_global_id(0);
    *at = margin + coordinates(own, index);
    (*at).x += site_at(extent, *at).parity ^ parity;
    return index < volume_of(own);
}

LINK_KERNEL overrelax(__global float4 *links, uint4 extent, uint4 margin, uint mu, uint parity)
{
    uint4 at;
    if (find_own_site(extent, margin, parity, &at))
        update_link(links, extent, at, mu, false, 0, (uint4)(0), (uint2)(0));
}

/* The random numbers' counter is the step (64 bits), the global site (40), the sweep (8), mu (8)
 * and the draw (8). `origin` is that of the rank's own sites in the `whole` lattice. */
LINK_KERNEL heat_bath(__global float4 *links, uint4 extent, uint4 margin, uint mu, uint parity,
                      uint4 origin, uint4 whole, float beta, ulong seed, ulong step, uint sweep)
{
    uint4 at;
    if (!find_own_site(extent, margin, parity, &at))
        return;
    const uint4 g = origin + at - margin;
    const ulong index = g.x + whole.x * (g.y + whole.y * (g.z + whole.z * (ulong)g.w));
    const uint4 counter = (uint4)((uint)step, (uint)(step >> 32), (uint)index,
                                  (uint)(index >> 32) << 24 | sweep << 16 | mu << 8);
    update_link(links, extent, at, mu, true, beta, counter,
                (uint2)((uint)seed, (uint)(seed >> 32)));
}

/* Each work-item sums Re tr of the plaquettes at up to PLAQUETTE_SITES of the rank's own sites. It
 * meets each plaquette twice. */
LINK_KERNEL sum_plaquettes(const __global float4 *links, uint4 extent, uint4 margin,
                           __global float *sums)
{
    const uint4 own = extent - 2 * margin;
    float sum = 0;
    for (uint n = 0; n < AXES * PLAQUETTE_SITES; n++) {
        const uint index =
            (uint)((get_group_id(0) * PLAQUETTE_SITES + n / AXES) * GROUP_SIZE + get_local_id(0));
        if (index >= volume_of(own))
            break;
        const matrix w =
            plaquettes_of(links, extent, margin + coordinates(own, index), n % AXES, true);
        sum += w.at[0].re + w.at[4].re + w.at[8].re;
    }
    sums[get_global_id(0)] = sum;
}

/* Projects the links of `count` sites from `first` on onto SU(3). Unless `out` is null, it gets
 * their rows before they are rounded, as [site][mu][12]. */
LINK_KERNEL project_links(__global float4 *links, uint4 extent, uint first, uint count,
                          __global wide *out)
{
    const uint n = (uint)get_global_id(0);
    if (n >= count)
        return;
    const site here = site_at(extent, coordinates(extent, first + n));
    for (uint mu = X; mu < AXES; mu++) {
        matrix u = load_link(links, here, mu);
        wide rows[12];
        UNROLLED (i, 12)
            rows[i] = i % 2 ? u.at[i / 2].im : u.at[i / 2].re;
        orthonormalize_wide(rows);
        UNROLLED (i, 6)
            u.at[i] = number_of((float)rows[2 * i], (float)rows[2 * i + 1]);
        store_link(links, here, mu, u);
        UNROLLED (i, 12)
            if (out)
                out[((size_t)n * AXES + mu) * 12 + i] = rows[i];
    }
}

/* Copies the mu links of a slice of the box to `words`, from `first_word` on, or back. */
LINK_KERNEL copy_slice(__global float4 *links, uint4 extent, uint mu, uint4 corner, uint4 slice,
                       __global float4 *words, uint first_word, uint to_links)
{
    const uint n = (uint)get_global_id(0), count = volume_of(slice);
    if (n >= count)
        return;
    __global float4 *link = links + word_of(site_at(extent, corner + coordinates(slice, n)), mu);
    for (size_t i = 0; i < 3; i++) {
        __global float4 *word = words + first_word + i * count + n;
        if (to_links)
            link[i * TILE_CELLS] = *word;
        else
            *word = link[i * TILE_CELLS];
    }
}
