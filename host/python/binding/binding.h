/* nearside._core, the private half of the Python module. Each of its functions takes its arguments
 * by position, and makes one call of the public library without the GIL. The compiler picks every
 * conversion by the type that the public header declares, so no layout is written down twice. */
#ifndef NSD_PYTHON_BINDING_H
#define NSD_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <nearside/nearside.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The function `name` of the module. It has `args`, and returns NULL with an exception set. */
#define FUNCTION(name)                                                                             \
    static PyObject *name(__attribute__((unused)) PyObject *module, PyObject *args)
// clang-format off
#define LISTED(name) {#name, name, METH_VARARGS, NULL}
// clang-format on

extern PyMethodDef device_functions[], rank_functions[], gauge_functions[], solver_functions[],
    propagator_functions[], array_functions[];

/* calls.c. A handle is a capsule, which destroys its object when Python lets go of it. */

typedef struct {
    void (*destroy)(void *object);
} handle_kind;

#define DEFINE_KIND(name, destroy)                                                                 \
    static void destroy_##name(void *object)                                                       \
    {                                                                                              \
        destroy(object);                                                                           \
    }                                                                                              \
    const handle_kind name = {destroy_##name}

extern const handle_kind device_kind, region_kind, comm_kind, gauge_kind, solver_kind, dslash_kind,
    spinor_kind, writer_kind, reader_kind, cache_kind, array_kind;

/* Takes over `object`, even if it fails. Handles that it is given outlive it, and may be NULL or
 * None. Only one thread at a time uses `owner` and what was made on it. */
PyObject *new_handle(const handle_kind *kind, void *object, PyObject *owner, PyObject *comm);
void *object_of(PyObject *value, const handle_kind *kind);

/* Makes a call of the library without the GIL, and with the lock of the first argument if that is a
 * handle. False, with an exception set, if it fails or a signal's handler raises one. */
#define CALL(call) (begin_call(&(call_state){0}, args), end_call(call))

typedef struct call_state {
    struct call_state *outer;
    struct handle *locked;
    PyThreadState *thread;
    double checked_at;
    bool has_raised;
} call_state;

void begin_call(call_state *state, PyObject *args);
bool end_call(nsd_status status);

static inline PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

/* arguments.c. TAKE(ARG(a), CHOICE(b, names)) converts the arguments into those variables. */

/* Contiguous arrays, or NULL for None. Python has checked their shapes, and holds on to them. */
typedef struct {
    const void *data;
    nsd_precision precision;
} input_field;

typedef struct {
    void *data;
    nsd_precision precision;
} output_field;

typedef struct {
    const void *data;
    size_t bytes;
} input_bytes;

typedef struct {
    void *data;
    size_t bytes;
} output_bytes;

typedef struct parameter parameter;
typedef bool converter(PyObject *value, const parameter *taken);

struct parameter {
    converter *convert;
    void *to;
    const char *name;
    const void *detail; /* a handle's kind, or a choice's names */
    size_t count;       /* of those names */
};

converter take_object, take_bool, take_unsigned, take_uint64, take_double, take_text, take_extents,
    take_angles, take_lattice, take_input_field, take_output_field, take_input_bytes,
    take_output_bytes, take_address, take_handle, take_choice;

bool take_arguments(PyObject *args, const parameter *parameters, size_t count);

/* The communicator's handle, for a call whose first argument is a lattice. */
PyObject *comm_of_lattice(PyObject *args);

#define TAKE(...)                                                                                  \
    take_arguments(args, (const parameter[]){__VA_ARGS__},                                         \
                   COUNT_OF(((const parameter[]){__VA_ARGS__})))

// clang-format off
#define ARG(x) {_Generic(&(x),                                                                     \
    PyObject **: take_object, bool *: take_bool, unsigned *: take_unsigned,                        \
    uint64_t *: take_uint64, double *: take_double, const char **: take_text,                      \
    unsigned (*)[4]: take_extents, double (*)[4]: take_angles, nsd_lattice *: take_lattice,        \
    input_field *: take_input_field, output_field *: take_output_field,                            \
    input_bytes *: take_input_bytes, output_bytes *: take_output_bytes,                            \
    void **: take_address), &(x), #x, NULL, 0}

#define HANDLE(x) {take_handle, &(x), #x, _Generic((x),                                            \
    nsd_device *: &device_kind, nsd_region *: &region_kind, const nsd_comm *: &comm_kind,          \
    nsd_gauge *: &gauge_kind, nsd_solver *: &solver_kind, nsd_dslash *: &dslash_kind,              \
    nsd_spinor *: &spinor_kind, nsd_propagator_file *: &writer_kind,                               \
    nsd_propagator_reader *: &reader_kind, nsd_cache *: &cache_kind, nsd_array *: &array_kind), 0}

/* An enum, from the string that `names` has at its value. */
#define CHOICE(x, names) {take_choice, _Generic((x), unsigned: &(x)), #x, names, COUNT_OF(names)}
// clang-format on

/* results.c. RECORD(MEMBER(info, a), NAMED(info, b, names)) makes a dict of those members. */

typedef struct {
    const char *key;
    PyObject *value;
} entry;

PyObject *new_record(const entry *entries, size_t count);

/* Takes over `item`, which may be NULL. After a failure `*list` is NULL. */
void append_to(PyObject **list, PyObject *item);

PyObject *from_text(const char *text); /* None for NULL */
PyObject *from_extents(const unsigned extent[4]);
PyObject *from_box(nsd_box box);
PyObject *from_choice(unsigned value, const char *const *names, size_t count);

#define RECORD(...)                                                                                \
    new_record((const entry[]){__VA_ARGS__}, COUNT_OF(((const entry[]){__VA_ARGS__})))

// clang-format off
#define TO_PYTHON(x) _Generic((x),                                                                 \
    bool: PyBool_FromLong, int: PyLong_FromLong, unsigned: PyLong_FromUnsignedLong,                \
    uint64_t: PyLong_FromUnsignedLongLong, double: PyFloat_FromDouble, const char *: from_text,    \
    const unsigned *: from_extents, nsd_box: from_box)(x)
#define MEMBER(from, member) {#member, TO_PYTHON((from)->member)}
#define NAMED(from, member, names) {#member, from_choice((from)->member, names, COUNT_OF(names))}
// clang-format on

#endif
