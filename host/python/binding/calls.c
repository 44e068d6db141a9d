/* Handles, and the calls on them: the GIL, the locks, signals and errors. */
#include "host/python/binding/binding.h"

#include <pthread.h>
#include <time.h>

typedef struct handle {
    const handle_kind *kind;
    void *object;
    PyObject *owner, *comm;
    struct handle *root; /* whose lock it takes */
    pthread_mutex_t lock;
} handle;

static const char capsule_name[] = "nearside handle";

/* A signal's handler may make calls of its own within another, so calls nest and locks recur. */
static _Thread_local call_state *current;

static handle *handle_in(PyObject *value)
{
    return value && PyCapsule_IsValid(value, capsule_name)
               ? PyCapsule_GetPointer(value, capsule_name)
               : NULL;
}

static void release(handle *held)
{
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&held->root->lock);
    held->kind->destroy(held->object);
    pthread_mutex_unlock(&held->root->lock);
    PyEval_RestoreThread(thread);
    Py_XDECREF(held->owner);
    Py_XDECREF(held->comm);
    free(held);
}

static void release_capsule(PyObject *capsule)
{
    release(handle_in(capsule));
}

PyObject *new_handle(const handle_kind *kind, void *object, PyObject *owner, PyObject *comm)
{
    handle *made = malloc(sizeof *made);
    if (!made) {
        kind->destroy(object);
        return PyErr_NoMemory();
    }
    const handle *parent = handle_in(owner);
    *made = (handle){.kind = kind,
                     .object = object,
                     .owner = Py_XNewRef(owner),
                     .comm = Py_XNewRef(comm),
                     .root = parent ? parent->root : made,
                     .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    PyObject *capsule = PyCapsule_New(made, capsule_name, release_capsule);
    if (!capsule)
        release(made);
    return capsule;
}

void *object_of(PyObject *value, const handle_kind *kind)
{
    const handle *held = handle_in(value);
    return held && held->kind == kind ? held->object : NULL;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Runs Python's signal handlers, but seldom: a busy thread can keep the GIL for milliseconds. */
static bool has_handler_raised(void *context)
{
    (void)context;
    const double interval = 0.2;
    call_state *state = current;
    if (state && !state->has_raised && now() > state->checked_at + interval) {
        PyEval_RestoreThread(state->thread);
        state->has_raised = PyErr_CheckSignals() != 0;
        state->thread = PyEval_SaveThread();
        state->checked_at = now();
    }
    return state && state->has_raised;
}

void begin_call(call_state *state, PyObject *args)
{
    const handle *first = PyTuple_Size(args) > 0 ? handle_in(PyTuple_GetItem(args, 0)) : NULL;
    *state = (call_state){current, first ? first->root : NULL, PyEval_SaveThread(), now(), false};
    if (state->locked)
        pthread_mutex_lock(&state->locked->lock);
    current = state;
    nsd_set_interrupt_check(has_handler_raised, NULL);
}

/* Python's nearside.errors has an exception for each status. */
static void raise_error(nsd_status status)
{
    static const char *const names[] = {[NSD_BAD_ARGUMENT] = "BadArgumentError",
                                        [NSD_BAD_DATA] = "BadDataError",
                                        [NSD_IO_ERROR] = "FileError",
                                        [NSD_OUT_OF_MEMORY] = "OutOfMemoryError",
                                        [NSD_NO_DEVICE] = "NoDeviceError",
                                        [NSD_UNSUPPORTED] = "UnsupportedError",
                                        [NSD_DEVICE_ERROR] = "DeviceError",
                                        [NSD_MPI_ERROR] = "MPIError",
                                        [NSD_NOT_CONVERGED] = "NotConvergedError"};
    if (status == NSD_INTERRUPTED) {
        PyErr_SetString(PyExc_KeyboardInterrupt, "another rank was interrupted");
        return;
    }
    PyObject *message = from_text(nsd_last_error());
    PyObject *errors = message ? PyImport_ImportModule("nearside.errors") : NULL;
    const char *name = status < COUNT_OF(names) ? names[status] : "Error";
    PyObject *type = errors ? PyObject_GetAttrString(errors, name) : NULL;
    if (type)
        PyErr_SetObject(type, message);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(message);
}

bool end_call(nsd_status status)
{
    const call_state *state = current;
    current = state->outer;
    if (state->locked)
        pthread_mutex_unlock(&state->locked->lock);
    PyEval_RestoreThread(state->thread);
    if (status != NSD_OK && !state->has_raised)
        raise_error(status);
    return status == NSD_OK && !state->has_raised;
}
