"""`jit`: annotations, arguments, and the scope of a kernel."""

import inspect
import pickle
import threading

import numpy as np
import pytest
from kernel_tools import BF16, counting
from processes import python

import pypto
from pypto import DT_FP32, DT_INT32, DYNAMIC, STATIC, DTypeError, ParameterError, Tensor


def received(annotation, argument):
    seen = []

    @pypto.jit
    def kernel(scores: annotation):
        seen.append(scores)

    kernel(argument)
    return seen[0]


@pypto.jit
def double(x: Tensor, out: Tensor):
    out[:] = x + x


def test_jit_works_bare_or_called_and_returns_none():
    def body(out: Tensor, value=3):
        """Fill."""
        out[:] = value
        return out

    names = ["host_options", "codegen_options", "pass_options", "verify_options", "debug_options"]
    called = pypto.jit(
        **{name: {"any": 1} for name in names},
        runtime_options={"run_mode": pypto.RunMode.SIM, "stitch": 128},
        new_ir=False,
        infer_controlflow_shape=lambda *shapes: shapes,
        create_new_logical_tensor=True,
    )
    assert pypto.jit is pypto.frontend.jit
    for kernel in (pypto.jit(body), pypto.jit()(body), called(body)):
        out = np.zeros(2)
        assert kernel(out) is None and out.tolist() == [3, 3]
        assert (kernel.__doc__, inspect.signature(kernel)) == ("Fill.", inspect.signature(body))


def test_what_jit_refuses():
    def generator():
        yield

    assert [pypto.RunMode.NPU, pypto.RunMode.SIM] == [0, 1]
    for mode in (2, -1, "npu", 1.0, None):
        with pytest.raises(ParameterError, match="run_mode"):
            pypto.jit(runtime_options={"run_mode": mode})
    for bad in ({"func": 3}, {"func": generator}, {"tile": 1}, {"strict": 1}):
        with pytest.raises(TypeError):
            pypto.jit(**bad)


@pytest.mark.parametrize(
    ("dims", "accepted", "refused"),
    [
        ([], [(), (2,), (2, 3, 4)], []),
        ([...], [(), (2, 3)], []),
        ([2, 3], [(2, 3)], [(3, 2), (2,), (2, 3, 1)]),
        ((STATIC, pypto.DYN), [(1, 1), (0, 9), (1, 2, 3)], [(4,)]),
        ([2, STATIC], [(2, 1), (2, 3, 4)], [(2,), (3, 2, 2)]),
        ([DYNAMIC, 3, ...], [(5, 3), (1, 3, 2, 2)], [(5,), (5, 4, 1)]),
    ],
)
@pytest.mark.parametrize("spell", [Tensor, pypto.tensor, lambda dims: Tensor[dims]])
def test_dims(spell, dims, accepted, refused):
    for shape in accepted:
        assert received(spell(dims), np.zeros(shape, np.int8)).shape == list(shape)
    for shape in refused:
        with pytest.raises(ParameterError, match=rf"'scores'.*got the shape \{list(shape)}"):
            received(spell(dims), np.zeros(shape))


def test_the_dtype_is_checked_only_if_given_and_the_format_never():
    x = np.zeros(2, np.int32)
    nz = Tensor([2], DT_INT32, format=pypto.TileOpFormat.TILEOP_NZ)
    for annotation in (Tensor, Tensor(), Tensor([2], None, format=None), Tensor[[2], DT_INT32], nz):
        parameter = received(annotation, x)
        assert (parameter.dtype, parameter.format) == (DT_INT32, pypto.TileOpFormat.TILEOP_ND)
    of_data = pypto.from_numpy(np.zeros(2, np.float32))
    for annotation in (
        Tensor([], DT_FP32),
        Tensor[[STATIC], DT_FP32],
        Tensor(dtype=DT_FP32),
        of_data,
    ):
        with pytest.raises(DTypeError, match=r"'scores'.*DT_FP32.*DT_INT32"):
            received(annotation, x)


def test_a_description_has_no_data():
    description = Tensor([DYNAMIC, 8, ...], DT_INT32, "x")
    assert pypto.DYN is DYNAMIC is pypto.StatusType.DYN and STATIC is pypto.StatusType.STATIC
    for each in (description, pickle.loads(pickle.dumps(description))):
        assert (each.shape, each.dtype, each.name) == ([DYNAMIC, 8, ...], DT_INT32, "x")
        assert repr(each) == "Tensor([DYNAMIC, 8, ...], DataType.DT_INT32)"
    for use in (Tensor.numpy, pypto.clone, lambda t: t.topk(1), lambda t: received(Tensor, t)):
        with pytest.raises(ParameterError, match="no data"):
            use(description)
    with pytest.raises(ParameterError, match="last"):
        Tensor([..., 8])
    assert Tensor([]).shape == [] and Tensor([]).tolist() == 0 and Tensor([1]).dtype is DT_FP32


def test_only_dynamic_axes_of_a_parameter_are_symbolic():
    x = received(Tensor([DYNAMIC, STATIC, 4, ...]), np.zeros((7, 3, 4, 5), np.float32))
    assert list(map(type, x.shape)) == [pypto.SymbolicScalar, int, int, int]
    alias = pypto.reshape(x, x.shape, inplace=True)
    made = pypto.full(x.shape, 0, DT_FP32), Tensor(x.shape), pypto.view(x, x.shape, [1, 0, 0, 0])
    for derived in (x + x, x[0:], x.topk(1).values, x.argsort(), pypto.clone(x), alias, *made):
        assert {*map(type, derived.shape + derived.valid_shape)} == {int}
    pypto.set_vec_tile_shapes(2, 3, 4, 32)
    assert pypto.explain(x, 1).row_tiles == 4


def test_annotations_that_are_strings():
    def factory(width, dtype):
        @pypto.jit(runtime_options={})
        def kernel(x: "Tensor([DYNAMIC, width], dtype)", y: "'Tensor'", z: "Unknown"):  # noqa: F821
            assert isinstance(x, Tensor) and isinstance(y, Tensor) and type(z) is np.ndarray

        return kernel

    x = np.zeros((2, 3), np.float32)
    factory(3, DT_FP32)(x, x, x)
    with pytest.raises(ParameterError, match=r"\[DYNAMIC, 4\]"):
        factory(4, DT_FP32)(x, x, x)
    with pytest.raises(NameError, match=r"'x'.*missing"):

        @pypto.jit
        def kernel(x: "Tensor([missing])"): ...  # noqa: F821


def test_arguments_bind_as_in_python():
    seen = []

    @pypto.jit
    def kernel(a: Tensor, /, plain, *rest: Tensor, k: int = 1, b: Tensor = None, **more: Tensor):
        seen[:] = a, plain, rest, k, b, more

    x = np.zeros(2)
    kernel(x, x, x, c=x)
    a, plain, (first,), k, b, more = seen
    assert [a.name, first.name, more["c"].name] == ["a", "rest[0]", "c"]
    assert plain is x and k == 1 and b is None
    with pytest.raises(TypeError, match="plain"):
        kernel(x)
    for bad in ([1.0], None, 3):
        with pytest.raises(TypeError, match="'a'"):
            kernel(bad, x)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, np.int32])
def test_arrays_and_tensors_are_shared_whatever_their_shape(dtype):
    for rows in (3, 0, 5):
        out = np.zeros((rows, 2), dtype)
        double(np.ones((rows, 2), dtype), out)
        double(pypto.from_numpy(out), out=pypto.from_numpy(out))
        assert (out == 4).all()


def test_torch_tensors_are_shared_and_stay_resizable(torch):
    x = torch.ones(2, 3, dtype=torch.bfloat16, requires_grad=True)
    out = torch.zeros(2, 3, dtype=torch.bfloat16)
    double(x, out)
    assert out.tolist() == [[2] * 3] * 2 and out.resize_(999).shape == (999,)
    assert received(Tensor(x.shape, pypto.DT_BF16), x).shape == [2, 3]


def test_memory_that_a_body_keeps_cannot_be_freed_beneath_it(torch):
    x = torch.ones(4)
    kept = []

    @pypto.jit
    def kernel(x: Tensor):
        kept.append(x[1:].numpy())

    kernel(x)
    with pytest.raises(RuntimeError, match="resiz"):
        x.resize_(1 << 20)
    assert kept[0].tolist() == [1, 1, 1]


def test_memory_that_cannot_be_shared_is_refused():
    x = np.ones((2, 4), np.float32)
    for flaw, argument in [
        ("strided", x.T),
        ("strided", pypto.from_numpy(x)[:, ::2]),
        ("unaligned", np.frombuffer(bytearray(9), np.float32, offset=1)),
        ("byte-swapped", x.astype(x.dtype.newbyteorder())),
    ]:
        with pytest.raises(ParameterError, match=rf"'scores'.*{flaw}"):
            received(Tensor, argument)
        assert received(Tensor, np.asarray(argument).astype("float32", order="C")).dtype is DT_FP32
    with pytest.raises(DTypeError, match=r"'scores'.*masked"):
        received(Tensor, np.ma.array(x))


def test_torch_memory_that_cannot_be_shared_is_refused(torch):
    for flaw, argument in [
        ("strided", torch.ones(2, 3).T),
        ("strided", torch.ones(1).expand(3)),
        ("negated", torch.ones(1, dtype=torch.complex64).conj().imag),
        ("meta", torch.ones(2, device="meta")),
    ]:
        with pytest.raises(ParameterError, match=rf"'scores'.*{flaw}"):
            received(Tensor, argument)


@pytest.mark.parametrize(
    "write",
    [
        lambda t: t.move(t + 1),
        lambda t: t.__setitem__(0, 1),
        lambda t: t.__setitem__(slice(0, None), t + 1),
        lambda t: pypto.assemble(t + 1, [0], pypto.reshape(t, [-1], inplace=True)),
        lambda t: pypto.scatter_(t, 0, Tensor([1], DT_INT32), 1.0),
        lambda t: t.reshape([2, 1], inplace=True).scatter_update(
            -2, Tensor([1, 1], DT_INT32), Tensor([1, 1])
        ),
        lambda t: t.view(dtype=DT_INT32).assemble(Tensor([1], DT_INT32), [0]),
    ],
)
def test_read_only_memory_is_read_but_not_written(write):
    @pypto.jit
    def kernel(x: Tensor):
        assert (x + 1).tolist() == [1, 1]
        with pytest.raises(ParameterError, match="'x' shares a read-only"):
            write(x)

    kernel(np.frombuffer(bytes(8), np.float32))


def state():
    return pypto.get_vec_tile_shapes(), pypto.platform.npuarch, pypto.platform.strict


@pytest.mark.parametrize("strict", [False, True])
def test_a_kernel_starts_with_its_callers_settings_and_restores_them(strict):
    @pypto.jit(strict=strict)
    def kernel():
        assert state() == ([4], "DAV_2201", strict)
        pypto.set_vec_tile_shapes(1, 2)
        pypto.platform.npuarch = "1001"
        raise KeyError("unwrapped")

    pypto.set_vec_tile_shapes(4)
    pypto.platform.npuarch, pypto.platform.strict = "2201", not strict
    with pytest.raises(KeyError, match="unwrapped"):
        kernel()
    assert state() == ([4], "DAV_2201", not strict)


def test_a_tile_beyond_the_documented_limit_warns_unless_strict():
    def body():
        pypto.set_vec_tile_shapes(1, 8192)
        counting(1, 9000).topk(1)

    with pytest.warns(pypto.TileCapacityWarning) as caught:
        pypto.jit(body)()
    assert caught[0].filename == __file__
    with pytest.raises(pypto.TileShapeError):
        pypto.jit(body, strict=True)()


def test_only_topk_and_argsort_look_at_the_tile():
    x = counting(2, 2, 2)
    pypto.set_vec_tile_shapes(1)
    assert (
        pypto.sum(pypto.matmul(x, x + 1, DT_FP32), 0).gather(0, Tensor([1, 1], DT_INT32)).dim == 2
    )
    for sort in (x.argsort, lambda: x.topk(1)):
        with pytest.raises(pypto.TileShapeError):
            sort()


def test_being_in_a_kernel_reaches_helpers_but_no_other_thread():
    x, shapes = counting(3), []

    def helper():
        shapes.append(x[0:5].shape)

    @pypto.jit
    def kernel():
        with pypto.options(name="inner"):
            helper()
        thread = threading.Thread(target=helper)
        thread.start()
        thread.join()
        pypto.jit(helper)()
        helper()

    kernel()
    helper()
    assert shapes == [[5], [3], [5], [5], [3]]


def test_a_kernel_hands_its_views_to_another():
    @pypto.options(pass_options={"any": 1})
    @pypto.jit
    @pypto.options(vec_tile_shapes=(1, 32))
    def kernel(x: "Tensor([2, 2])"):
        double(x[:, 0:1], x[:, 1:2])

    x = np.float32([[1, 0], [2, 0]])
    kernel(x)
    assert x.tolist() == [[1, 2], [2, 4]]


def test_the_compilers_options_are_accepted_and_ignored():
    kinds = ["pass", "host", "codegen", "verify", "debug"]
    for kind in kinds:
        getattr(pypto, f"set_{kind}_options")(anything={1: 2})
    pypto.experimental.set_operation_options(combine_axis=True)
    pypto.set_cube_tile_shapes([16, 16], [64, 64, 64], (128, 128), True)
    assert {
        pypto.set_semantic_label("scores"),
        pypto.set_matrix_size([1, 2, 3]),
        pypto.set_verify_golden_data(goldens=[None]),
        pypto.experimental.set_operation_config(combine_axis=True),
        pypto.runtime._device_synchronize(),
        pypto.SymbolicScalar(1).as_variable(),
        Tensor([1]).set_cache_policy(pypto.CachePolicy.NONE_CACHEABLE, True),
    } == {None}
    ignored = [f"{kind}_options" for kind in (*kinds, "runtime", "operation")]
    ignored += ["name", "cube_tile_shapes", "conv_tile_shapes", "matrix_size"]
    with pypto.options(**dict.fromkeys(ignored, object())):
        assert state() == ([], "DAV_3510", True)
    for bad in (
        lambda: pypto.options(other=1),
        lambda: pypto.options(None, None, None, True),
        lambda: pypto.set_cube_tile_shapes(16, 16, 16),
    ):
        with pytest.raises(TypeError):
            bad()


def test_the_names_of_the_package():
    assert not {"min", "max", "sum", "abs", "pow", "round"} & set(pypto.__all__)
    assert all(hasattr(pypto, name) for name in pypto.__all__)
    modules = pypto, pypto.op, pypto.frontend, pypto.experimental, pypto.runtime, pypto.platform
    for owner in (*modules, Tensor([1]), pypto.SymbolicScalar(1), pypto.DataType):
        for name in ("function", "conv"):
            with pytest.raises(AttributeError, match=rf"'{name}'.*manual.*docs/frontend.md"):
                getattr(owner, name)


def test_a_result_that_would_be_lost_is_refused():
    @pypto.jit
    def kernel(x: Tensor, compute):
        return compute(x)

    x = np.ones(2, np.float32)
    for lost in (pypto.exp, lambda x: x[0:1], lambda x: x.topk(1), lambda x: {"y": [x, -x]}):
        with pytest.raises(TypeError, match="lost"):
            kernel(x, lost)
    for kept in (lambda x: x, lambda x: (x[:], x), lambda x: 3):
        assert kernel(x, kept) is None


def test_running_a_kernel_imports_no_torch():
    script = (
        "import pypto, sys; pypto.jit(lambda: (pypto.Tensor([1]) + 1).shape)(); print(*sys.modules)"
    )
    assert not {"torch", "torch_npu"} & set(python("-c", script).split())
