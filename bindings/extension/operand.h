// The one form in which an array reaches Go.

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/numpyconfig.h>
#undef NPY_HAVE_ENDIAN_H // That describes the builder's system; a cross-build's may lack the header.
#include <numpy/ndarrayobject.h>

enum { MOST_AXES = 64 };

// Go's bindings.descriptor is the part up to `number`. It is a copy, so another thread may reshape
// the array while Go runs.
typedef struct {
    char *data;
    int64_t type, rank, shape[MOST_AXES], strides[MOST_AXES];
    union {
        double real;
        int64_t integer;
    } number;
    PyObject *stand_in; // Keeps a converted array alive.
} operand;

// DLPack's kinds of number, and for each the values of dtype.Type at 1, 2, 4 and 8 bytes.
enum { SIGNED = 0, UNSIGNED = 1, REAL = 2, BFLOAT = 4, BOOLEAN = 6, KINDS };
static const char element_types[KINDS][9] = {
    [SIGNED] = {[1] = 1, [2] = 2, [4] = 3, [8] = 4},
    [UNSIGNED] = {[1] = 11, [2] = 12, [4] = 13, [8] = 14},
    [REAL] = {[2] = 6, [4] = 7, [8] = 16},
    [BFLOAT] = {[2] = 8},
    [BOOLEAN] = {[1] = 15},
};

static inline int element_type(int kind, int64_t size) {
    return kind < KINDS && size <= 8 ? element_types[kind][size] : 0;
}

// DLPack 1's DLTensor and DLPackExchangeAPI, through which torch describes a tensor.
typedef struct {
    char *data;
    int32_t device_type, device, rank;
    uint8_t kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct {
    uint32_t major, minor;
    void *earlier, *allocate, *export_owned, *import_owned;
    int (*describe)(void *tensor, dlpack_tensor *out);
} dlpack_exchange;

enum { DLPACK_CPU = 1 };

static PyObject *bfloat16, *make_readable;

// Each describe_ function returns 0, with no exception set, if Go cannot read the object as it is.

static inline int describe_array(PyObject *object, operand *out) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || !PyArray_ISBEHAVED_RO(array) ||
        PyArray_NDIM(array) > MOST_AXES)
        return 0;
    int kind = PyArray_ISFLOAT(array)                                ? REAL
               : PyArray_ISSIGNED(array)                             ? SIGNED
               : PyArray_ISUNSIGNED(array)                           ? UNSIGNED
               : PyArray_ISBOOL(array)                               ? BOOLEAN
               : (PyObject *)PyArray_DESCR(array)->typeobj == bfloat16 ? BFLOAT
                                                                     : KINDS;
    out->data = PyArray_DATA(array);
    out->type = element_type(kind, PyArray_ITEMSIZE(array));
    out->rank = PyArray_NDIM(array);
    for (int axis = 0; axis < out->rank; axis++) {
        out->shape[axis] = PyArray_DIM(array, axis);
        out->strides[axis] = PyArray_STRIDE(array, axis);
    }
    return out->type != 0;
}

// The table of the last class that was asked for one, which serves its subclasses too.
static _Atomic(PyTypeObject *) tensor_class;
static _Atomic(dlpack_exchange *) tensor_table;

static int find_table(PyTypeObject *class) {
    PyObject *capsule = PyObject_GetAttrString((PyObject *)class, "__dlpack_c_exchange_api__");
    dlpack_exchange *table = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!table || table->major != 1 || !table->describe)
        return 0;
    tensor_table = table;
    tensor_class = (PyTypeObject *)Py_NewRef((PyObject *)class);
    return 1;
}

static int export_tensor(PyObject *object, dlpack_tensor *out) {
    PyTypeObject *known = tensor_class;
    if (((known && PyObject_TypeCheck(object, known)) || find_table(Py_TYPE(object))) &&
        tensor_table->describe(object, out) == 0)
        return 1;
    PyErr_Clear();
    return 0;
}

static int describe_tensor(PyObject *object, operand *out) {
    dlpack_tensor tensor;
    if (!export_tensor(object, &tensor) || tensor.device_type != DLPACK_CPU || !tensor.data ||
        tensor.lanes != 1 || tensor.bits % 8 || tensor.rank > MOST_AXES)
        return 0;
    int size = tensor.bits / 8;
    out->data = tensor.data + tensor.byte_offset;
    out->type = element_type(tensor.kind, size);
    out->rank = tensor.rank;
    for (int axis = 0; axis < out->rank; axis++) {
        out->shape[axis] = tensor.shape[axis];
        out->strides[axis] = tensor.strides[axis] * size;
    }
    return out->type != 0 && ((uintptr_t)out->data & (size - 1)) == 0;
}

static inline int describe_number(PyObject *object, operand *out) {
    int is_real = PyFloat_CheckExact(object), overflow = 0;
    if (is_real)
        out->number.real = PyFloat_AsDouble(object);
    else if (PyLong_CheckExact(object))
        out->number.integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    else
        return 0;
    out->data = (char *)&out->number;
    out->type = element_type(is_real ? REAL : SIGNED, 8);
    out->rank = 0;
    return !overflow;
}

// None is an operand without a type. Python converts, or refuses, what Go cannot read as it is.
static int to_operand(PyObject *object, operand *out) {
    if (object == Py_None) {
        out->data = NULL;
        out->type = out->rank = 0;
        return 1;
    }
    if (describe_array(object, out) || describe_number(object, out) || describe_tensor(object, out))
        return 1;
    out->stand_in = PyObject_CallFunctionObjArgs(make_readable, object, NULL);
    if (out->stand_in && !describe_array(out->stand_in, out))
        PyErr_SetString(PyExc_SystemError, "an operand is unreadable after its conversion");
    return !PyErr_Occurred();
}

// A call on small operands keeps the GIL, as giving it up shows in a call of microseconds, and is
// never detached. An empty axis counts as 1, since the others may still make work.
static inline int are_small(const operand *given, int count) {
    for (int i = 0; i < count; i++) {
        double elements = 1;
        for (int axis = 0; axis < given[i].rank; axis++)
            elements *= given[i].shape[axis] ? given[i].shape[axis] : 1;
        if (elements > 1024)
            return 0;
    }
    return count > 0;
}

// Detached work may outlast its caller's stack: CPython ends a daemon thread at exit, and a signal's
// handler may switch to another greenlet. So it reads a copy. Returns NULL with an exception set.
static operand *move_to_heap(const operand *given, int count) {
    operand *moved = PyMem_Malloc(count * sizeof *moved);
    if (!moved)
        return (operand *)PyErr_NoMemory();
    for (int i = 0; i < count; i++) {
        size_t axes = given[i].rank * sizeof(int64_t); // The unused axes are nearly all of it.
        memcpy(&moved[i], &given[i], offsetof(operand, shape) + axes);
        memcpy(moved[i].strides, given[i].strides, axes);
        moved[i].number = given[i].number;
        if (given[i].data == (char *)&given[i].number)
            moved[i].data = (char *)&moved[i].number;
    }
    return moved;
}

static PyObject *import_from(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

// NumPy raises an ImportError here if its structs are not those that this build knows.
static int prepare_operands(void) {
    import_array1(0);
    return (bfloat16 = import_from("ml_dtypes", "bfloat16")) &&
           (make_readable = import_from("pypto._core.containers", "to_readable"));
}
