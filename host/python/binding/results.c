/* From C's values to Python's. */
#include "host/python/binding/binding.h"

/* Takes over the values, any of which may be NULL after a failure. */
PyObject *new_record(const entry *entries, size_t count)
{
    PyObject *record = PyErr_Occurred() ? NULL : PyDict_New();
    for (size_t i = 0; i < count; i++) {
        if (record && PyDict_SetItemString(record, entries[i].key, entries[i].value) != 0)
            Py_CLEAR(record);
        Py_XDECREF(entries[i].value);
    }
    return record;
}

void append_to(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) != 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyObject *from_text(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace")
                : Py_NewRef(Py_None);
}

PyObject *from_extents(const unsigned extent[4])
{
    return Py_BuildValue("IIII", extent[0], extent[1], extent[2], extent[3]);
}

PyObject *from_box(nsd_box box)
{
    return Py_BuildValue("NN", from_extents(box.origin), from_extents(box.extent));
}

PyObject *from_choice(unsigned value, const char *const *names, size_t count)
{
    return from_text(value < count ? names[value] : NULL);
}
