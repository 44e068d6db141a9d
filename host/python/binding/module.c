#include "host/python/binding/binding.h"

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nearside._core",
                                     .m_size = -1};
    PyMethodDef *const tables[] = {device_functions, rank_functions,       gauge_functions,
                                   solver_functions, propagator_functions, array_functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", nsd_version()) != 0)
        Py_CLEAR(module);
    for (size_t i = 0; module && i < COUNT_OF(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]) != 0)
            Py_CLEAR(module);
    return module;
}
