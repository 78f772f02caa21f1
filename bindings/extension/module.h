// What the generated wrappers share: conversions, errors and the module's definition.

#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030A0000 // One binary serves Python 3.10 and everything after it.
#endif
#include <Python.h>

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "float_mode.h"
#include "operand.h"
#include "process.h"
#include "results.h"

static inline int may_call(const char *name, Py_ssize_t count, Py_ssize_t expected) {
    if (inherited) {
        PyErr_Format(PyExc_RuntimeError,
                     "%s belongs to the Go runtime of the process that this one was forked from; "
                     "fork with os.fork, and look the function up again afterwards",
                     name);
        return 0;
    }
    if (count != expected) {
        PyErr_Format(PyExc_TypeError, "%s takes %zd arguments, not %zd", name, expected, count);
        return 0;
    }
    if (took_spare())
        shedProcessors();
    return 1;
}

// Each to_ function returns 0 with an exception set, or 1.

static inline int to_int(PyObject *object, long long *out) {
    *out = PyLong_AsLongLong(object);
    return *out != -1 || !PyErr_Occurred();
}

static inline int to_float(PyObject *object, double *out) {
    *out = PyFloat_AsDouble(object);
    return *out != -1 || !PyErr_Occurred();
}

static inline int to_bool(PyObject *object, char *out) {
    int truth = PyObject_IsTrue(object);
    *out = truth > 0;
    return truth >= 0;
}

// The text belongs to the object, which the caller keeps alive; Go copies it.
static inline int to_string(PyObject *object, char **out) {
    Py_ssize_t size;
    *out = (char *)PyUnicode_AsUTF8AndSize(object, &size);
    if (*out == NULL)
        return 0;
    if (strlen(*out) != (size_t)size) {
        PyErr_SetString(PyExc_ValueError, "embedded null character");
        return 0;
    }
    return 1;
}

static inline PyObject *from_int(long long value) { return PyLong_FromLongLong(value); }

static inline PyObject *from_float(double value) { return PyFloat_FromDouble(value); }

static inline PyObject *from_bool(char value) { return PyBool_FromLong(value); }

// Frees the text. NULL is the result of a function that returns only an error.
static inline PyObject *from_string(char *text) {
    if (text == NULL)
        return Py_NewRef(Py_None);
    PyObject *result = PyUnicode_DecodeUTF8(text, strlen(text), "replace");
    free(text);
    return result;
}

static PyObject *report;

// Has Python raise the exception for "kind: message", or give the warning. Frees the text.
static inline PyObject *raise_failure(char *text) {
    PyObject *failure = from_string(text);
    PyObject *result = failure ? PyObject_CallFunctionObjArgs(report, failure, NULL) : NULL;
    Py_XDECREF(failure);
    return result;
}

// Initialisation is multi-phase, which keeps the module out of CPython's cache of extensions.
static PyObject *define_module(PyMethodDef *methods) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pypto._engine"};
    float_mode mode = use_default_mode();
    int started = start_go();
    restore_mode(mode);
    if (!started)
        return PyErr_Format(PyExc_RuntimeError,
                            "the engine needs %d threads to start, and the system has no room for "
                            "them; raise `ulimit -u`, RLIMIT_NPROC or the container's pids.max",
                            FEWEST_THREADS);
    if (!watch_forks())
        return PyErr_NoMemory();
    if (!prepare_operands() || !(report = import_from("pypto._core.errors", "report")))
        return NULL;
    definition.m_methods = methods;
#ifdef Py_GIL_DISABLED
    static PyModuleDef_Slot slots[] = {{Py_mod_gil, Py_MOD_GIL_NOT_USED}, {0}};
    definition.m_slots = slots;
#endif
    return PyModuleDef_Init(&definition);
}
