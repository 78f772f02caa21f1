"""host.topk in models that are exported to ONNX."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from torch_cases import OPTIONS, TRACERS_WARNINGS, assert_right, module_of, scores

import pypto
from pypto.host import topk

pytestmark = TRACERS_WARNINGS


@pytest.mark.parametrize("source", ["traced", "module", "program"])
@pytest.mark.parametrize(("options", "ragged"), [("defaults", False), ("others", True)])
def test_onnx_models_select_with_their_own_operator(torch, extra, source, options, ragged):
    runtime, options = extra("onnxruntime"), OPTIONS[options]
    extra("onnx" if source == "traced" else "onnxscript")

    def function(x, lengths):
        return *topk(x, **options, lengths=lengths if ragged else None), lengths + 1

    layer, file = module_of(torch, function).eval(), io.BytesIO()
    example = scores(torch, 0), torch.tensor([4, 4, 4, 4])
    if source == "traced":
        torch.onnx.export(layer, example, file, dynamo=False)
        model = file.getvalue()
    else:
        layer = torch.export.export(layer, example) if source == "program" else layer
        model = torch.onnx.export(layer, example, dynamo=True).model_proto.SerializeToString()
    session = runtime.InferenceSession(model)
    x, lengths = scores(torch, 1), torch.tensor([4, 0, 2, 3])
    inputs = {i.name: t.numpy() for i, t in zip(session.get_inputs(), (x, lengths), strict=True)}
    result = map(torch.from_numpy, session.run(None, inputs)[:2])
    assert_right(result, x, lengths if ragged else None, **options)


def test_onnx_refuses_an_order_of_nan(torch, extra):
    extra("onnx")
    layer = module_of(torch, lambda x, _: tuple(topk(x, 1, nan="last")))
    with pytest.raises(pypto.ParameterError, match="leave nan= out"):
        torch.onnx.export(layer, (torch.ones(3), torch.ones(1)), io.BytesIO(), dynamo=False)


def through_onnx(torch, extra, function, example, **options):
    """Export by tracing, unless told otherwise, and run the model on its example."""
    extra("onnxscript" if options.get("dynamo") else "onnx")
    layer, file = module_of(torch, lambda x, n: (*function(x, n), n + 1)).eval(), io.BytesIO()
    program = torch.onnx.export(layer, example, **{"f": file, "dynamo": False, **options})
    model = file.getvalue() or program.model_proto.SerializeToString()
    session = extra("onnxruntime").InferenceSession(model)
    inputs = {i.name: t.numpy() for i, t in zip(session.get_inputs(), example, strict=True)}
    return session.run(None, inputs)[:2]


@pytest.mark.parametrize("opset", [9, 10, 11])
@pytest.mark.parametrize("dim", [-1, -2])
def test_onnx_is_right_at_early_opsets(torch, extra, opset, dim):
    x = torch.tensor([[1, 7, -torch.inf, 6, 1], [3, 3, 9, 2, 5]])
    example = x, torch.zeros(1)
    result = through_onnx(torch, extra, lambda x, _: topk(x, 2, dim), example, opset_version=opset)
    assert_right(map(torch.from_numpy, result), x, None, k=2, dim=dim)


@pytest.mark.parametrize(("largest", "dynamo"), [(True, False), (False, False), (False, True)])
def test_onnx_ranks_a_valid_nan_before_what_is_past_the_length(torch, extra, largest, dynamo):
    nan, inf, most = torch.nan, torch.inf, torch.finfo().max
    x = torch.tensor([[1, nan, 3, 2, 5], [nan, inf, most, -inf, nan], [most, inf, nan, 0, 0]])
    example = x, torch.tensor([2, 4, 3])

    def function(x, lengths):
        return topk(x, 4, largest=largest, lengths=lengths)

    options = {"dynamo": True, "f": None} if dynamo else {}
    result = through_onnx(torch, extra, function, example, **options)
    np.testing.assert_equal(result, [part.numpy() for part in function(*example)])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int64", "float16"])
@pytest.mark.parametrize("ragged", [False, True])
def test_onnx_takes_narrow_types(torch, extra, dtype, ragged):
    def function(x, lengths):
        return topk(x, 3, largest=False, lengths=lengths if ragged else None)

    example = scores(torch, 0).to(getattr(torch, dtype)), torch.tensor([4, 0, 2, 3])
    for got, want in zip(
        through_onnx(torch, extra, function, example), function(*example), strict=True
    ):
        np.testing.assert_array_equal(got, want.numpy())
        assert got.dtype == want.numpy().dtype


def test_onnx_takes_a_scalar(torch, extra):
    example = torch.tensor(2.0), torch.ones(1)
    values, indices = through_onnx(torch, extra, lambda x, _: topk(x, 1), example)
    assert (values.tolist(), indices.tolist()) == (2, 0)


def test_onnx_refuses_what_it_lacks(torch, extra):
    for dtype in torch.uint16, torch.uint32, torch.uint64:
        with pytest.raises(pypto.DTypeError, match=r"convert x to torch\.int64"):
            through_onnx(torch, extra, lambda x, _: topk(x, 1), (torch.ones(3).to(dtype),) * 2)
    with pytest.raises(pypto.ParameterError, match="ONNX has nothing like"):
        through_onnx(torch, extra, lambda x, _: pypto.host.route(x, 1), (torch.ones(3),) * 2)


def test_an_onnx_export_does_not_reach_another_thread(torch, extra):
    x, found = torch.zeros(2, 100), []
    select = torch.vmap(lambda row: topk(row, 9, nan="last").indices)

    def function(y, _):
        with ThreadPoolExecutor() as pool:
            found.append(pool.submit(select, x).result())
        return topk(y, 1)

    through_onnx(torch, extra, function, (torch.ones(3), torch.ones(1)))
    assert found[0].tolist() == [[*range(9)]] * 2
