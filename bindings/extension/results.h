// In place of its outputs, a call may end with rooms: a tuple of the functions that allocate them.
// It then returns the results in a tuple of the same class, which may be a named one.

typedef PyObject *wrapper(PyObject *module, PyObject *const *args, Py_ssize_t count);

static inline int ends_with_rooms(PyObject *const *args, Py_ssize_t count, Py_ssize_t expected) {
    return count > 0 && PyTuple_Check(args[count - 1]) &&
           count - 1 + PyTuple_Size(args[count - 1]) == expected;
}

// A bad call may ask for results that cannot exist. So after a failed allocation Go checks the call
// without outputs, and its refusal replaces that exception.
static void explain_failure(wrapper *call, PyObject **args, Py_ssize_t inputs, Py_ssize_t count) {
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return;
    PyObject *kind, *error, *traceback;
    PyErr_Fetch(&kind, &error, &traceback);
    for (Py_ssize_t i = inputs; i < count; i++)
        args[i] = Py_None;
    PyObject *accepted = call(NULL, args, count);
    if (accepted)
        PyErr_Restore(Py_NewRef(kind), Py_XNewRef(error), Py_XNewRef(traceback));
    Py_XDECREF(accepted);
    Py_DECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

// This is tuple.__new__(class, items), which skips a named tuple's slow constructor.
static PyObject *as_class(PyTypeObject *class, PyObject *items) {
    if (class == &PyTuple_Type)
        return Py_NewRef(items);
    newfunc new_tuple = PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *args = PyTuple_Pack(1, items), *result = args ? new_tuple(class, args, NULL) : NULL;
    Py_XDECREF(args);
    return result;
}

static PyObject *make_results(wrapper *call, PyObject *const *given, Py_ssize_t count) {
    PyObject *rooms = given[count - 1];
    Py_ssize_t inputs = count - 1, outputs = PyTuple_Size(rooms), i = 0;
    PyObject *args[inputs + outputs], *made = PyTuple_New(outputs), *done = NULL;
    if (!made)
        return NULL;
    memcpy(args, given, inputs * sizeof *args);
    for (; i < outputs && (args[inputs + i] = PyObject_CallNoArgs(PyTuple_GetItem(rooms, i))); i++)
        PyTuple_SetItem(made, i, args[inputs + i]);
    if (i == outputs)
        done = call(NULL, args, inputs + outputs);
    else
        explain_failure(call, args, inputs, inputs + outputs);
    PyObject *results = done ? as_class(Py_TYPE(rooms), made) : NULL;
    Py_XDECREF(done);
    Py_DECREF(made);
    return results;
}
