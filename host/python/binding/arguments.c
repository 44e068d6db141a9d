/* From Python's values to C's. Nothing is truncated or wrapped around. */
#include "host/python/binding/binding.h"

/* Messages name "options.kappa" as "kappa". */
static const char *name_of(const parameter *taken)
{
    const char *dot = strrchr(taken->name, '.');
    return dot ? dot + 1 : taken->name;
}

static bool refuse(PyObject *type, PyObject *value, const parameter *taken, const char *wanted)
{
    PyErr_Clear();
    PyErr_Format(type, "%s must be %s, not %.200R", name_of(taken), wanted, value);
    return false;
}

bool take_object(PyObject *value, const parameter *taken)
{
    *(PyObject **)taken->to = value;
    return true;
}

bool take_bool(PyObject *value, const parameter *taken)
{
    const int truth = PyObject_IsTrue(value);
    *(bool *)taken->to = truth > 0;
    return truth >= 0;
}

static bool take_integer(PyObject *value, const parameter *taken, uint64_t limit, uint64_t *number)
{
    PyObject *index = PyNumber_Index(value);
    if (!index)
        return refuse(PyExc_TypeError, value, taken, "an integer");
    *number = PyLong_AsUnsignedLongLong(index);
    Py_DECREF(index);
    return (!PyErr_Occurred() && *number <= limit) ||
           refuse(PyExc_ValueError, value, taken,
                  limit == UINT_MAX ? "from 0 to 2**32 - 1" : "from 0 to 2**64 - 1");
}

bool take_uint64(PyObject *value, const parameter *taken)
{
    return take_integer(value, taken, UINT64_MAX, taken->to);
}

bool take_unsigned(PyObject *value, const parameter *taken)
{
    uint64_t number = 0;
    const bool fits = take_integer(value, taken, UINT_MAX, &number);
    *(unsigned *)taken->to = (unsigned)number;
    return fits;
}

/* numpy's complex scalars would convert, without their imaginary part. */
bool take_double(PyObject *value, const parameter *taken)
{
    PyObject *imaginary = PyObject_GetAttrString(value, "imag");
    const bool is_real = !imaginary || PyObject_Not(imaginary) > 0;
    Py_XDECREF(imaginary);
    PyErr_Clear();
    if (is_real)
        *(double *)taken->to = PyFloat_AsDouble(value);
    return (is_real && !PyErr_Occurred()) || refuse(PyExc_TypeError, value, taken, "a real number");
}

/* A str, or the bytes of a path. None is NULL. */
bool take_text(PyObject *value, const parameter *taken)
{
    const char **text = taken->to;
    *text = NULL;
    if (value == Py_None)
        return true;
    if (!PyBytes_Check(value) && !PyUnicode_Check(value))
        return refuse(PyExc_TypeError, value, taken, "a string");
    return PyArg_Parse(value, PyBytes_Check(value) ? "y" : "s", text);
}

/* None leaves the zeros. */
static bool take_four(PyObject *value, const parameter *taken, converter *convert, size_t bytes)
{
    if (value == Py_None)
        return true;
    if (PySequence_Size(value) != 4)
        return refuse(PyExc_ValueError, value, taken, "four numbers, for x, y, z and t");
    bool succeeded = true;
    for (size_t axis = 0; axis < 4 && succeeded; axis++) {
        PyObject *item = PySequence_GetItem(value, (Py_ssize_t)axis);
        const parameter one = {.to = (char *)taken->to + axis * bytes, .name = taken->name};
        succeeded = item && convert(item, &one);
        Py_XDECREF(item);
    }
    return succeeded;
}

bool take_extents(PyObject *value, const parameter *taken)
{
    return take_four(value, taken, take_unsigned, sizeof(unsigned));
}

bool take_angles(PyObject *value, const parameter *taken)
{
    return take_four(value, taken, take_double, sizeof(double));
}

/* A tuple of the extents, the grid and the communicator's handle. */
bool take_lattice(PyObject *args, const parameter *taken)
{
    nsd_lattice *lattice = taken->to;
    *lattice = (nsd_lattice)NSD_LATTICE_INIT;
    parameter parts[] = {ARG(lattice->extent), ARG(lattice->grid), HANDLE(lattice->comm)};
    parts[0].name = "lattice";
    parts[1].name = "grid";
    return take_arguments(args, parts, COUNT_OF(parts));
}

PyObject *comm_of_lattice(PyObject *args)
{
    return PyTuple_GetItem(PyTuple_GetItem(args, 0), 2);
}

/* An array's memory stays where it is for as long as the arguments refer to it. */
static bool view_of(PyObject *value, int flags, Py_buffer *view, nsd_precision *precision)
{
    *view = (Py_buffer){0};
    if (value == Py_None)
        return true;
    if (PyObject_GetBuffer(value, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags) != 0)
        return false;
    const bool is_double = strcmp(view->format, "Zd") == 0;
    const bool is_complex = is_double || strcmp(view->format, "Zf") == 0;
    Py_buffer released = *view;
    PyBuffer_Release(&released);
    if (precision && !is_complex) {
        PyErr_SetString(PyExc_TypeError, "a field must be an aligned array of complex numbers");
        return false;
    }
    if (precision)
        *precision = is_double ? NSD_DOUBLE : NSD_SINGLE;
    return true;
}

bool take_input_field(PyObject *value, const parameter *taken)
{
    input_field *field = taken->to;
    Py_buffer view;
    const bool succeeded = view_of(value, 0, &view, &field->precision);
    field->data = view.buf;
    return succeeded;
}

bool take_output_field(PyObject *value, const parameter *taken)
{
    output_field *field = taken->to;
    Py_buffer view;
    const bool succeeded = view_of(value, PyBUF_WRITABLE, &view, &field->precision);
    field->data = view.buf;
    return succeeded;
}

bool take_input_bytes(PyObject *value, const parameter *taken)
{
    Py_buffer view;
    const bool succeeded = view_of(value, 0, &view, NULL);
    *(input_bytes *)taken->to = (input_bytes){view.buf, (size_t)view.len};
    return succeeded;
}

bool take_output_bytes(PyObject *value, const parameter *taken)
{
    Py_buffer view;
    const bool succeeded = view_of(value, PyBUF_WRITABLE, &view, NULL);
    *(output_bytes *)taken->to = (output_bytes){view.buf, (size_t)view.len};
    return succeeded;
}

bool take_address(PyObject *value, const parameter *taken)
{
    *(void **)taken->to = PyLong_AsVoidPtr(value);
    return !PyErr_Occurred();
}

/* Only a communicator may be None. */
bool take_handle(PyObject *value, const parameter *taken)
{
    void *object = object_of(value, taken->detail);
    memcpy(taken->to, &object, sizeof object);
    return object || (value == Py_None && taken->detail == &comm_kind) ||
           refuse(PyExc_TypeError, value, taken, "a handle of its kind");
}

bool take_choice(PyObject *value, const parameter *taken)
{
    const char *const *names = taken->detail;
    char wanted[256] = "one of";
    for (unsigned i = 0, listed = 0; i < taken->count; i++) {
        if (!names[i])
            continue;
        if (PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, names[i]) == 0) {
            *(unsigned *)taken->to = i;
            return true;
        }
        const size_t used = strlen(wanted);
        snprintf(wanted + used, sizeof wanted - used, "%s '%s'", listed++ ? "," : "", names[i]);
    }
    return refuse(PyExc_ValueError, value, taken, wanted);
}

bool take_arguments(PyObject *args, const parameter *parameters, size_t count)
{
    if (!PyTuple_Check(args) || (size_t)PyTuple_Size(args) != count) {
        PyErr_Format(PyExc_TypeError, "expected %zu arguments", count);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!parameters[i].convert(PyTuple_GetItem(args, (Py_ssize_t)i), &parameters[i]))
            return false;
    return true;
}
