"""Kernels of the kinds that models use, written as for a device, against torch."""

import pytest

import pypto
from pypto import DT_BF16, DT_FP16, DT_FP32, DT_INT8, DT_INT32, DYNAMIC, STATIC, Tensor


@pytest.fixture(params=[False, True], ids=["zeros", "poison"], autouse=True)
def poison(request, torch):
    torch.manual_seed(0)
    with pypto.options(poison=request.param):
        yield


def rms_norm(x, gamma):
    wide = pypto.cast(x, DT_FP32)
    mean = pypto.sum(wide**2, -1, keepdim=True) * (1 / x.shape[-1])
    return wide * pypto.rsqrt(mean + 1e-6) * gamma.cast(DT_FP32)


def test_a_router_behind_a_norm(torch):
    @pypto.jit
    def kernel(
        x: Tensor([DYNAMIC, STATIC], DT_BF16),
        gamma: Tensor([STATIC], DT_BF16),
        gate: Tensor([16, STATIC], DT_FP32),
        bias: Tensor([16], DT_FP32),
        weights: Tensor([DYNAMIC, 4], DT_FP32),
        experts: Tensor([DYNAMIC, 4], DT_INT32),
        loads: Tensor([16], DT_INT32),
    ):
        counts = pypto.zeros(1, 16, dtype=DT_INT32)
        extension = {"bias_tensor": bias.reshape([1, 16], inplace=True)}
        for tile in pypto.loop(pypto.ceildiv(x.shape[0], 8)):
            pypto.set_vec_tile_shapes(8, 16)
            normed = rms_norm(x[tile * 8 : (tile + 1) * 8, :], gamma)
            logits = normed.matmul(gate, DT_FP32, b_trans=True, extend_params=extension)
            scores = pypto.sqrt(pypto.log(1.0 + logits.exp()))
            best, chosen = scores.topk(4)
            weights.assemble(best / best.sum(-1, True).clip(1e-20), [tile * 8, 0])
            experts[tile * 8 : (tile + 1) * 8, :] = chosen
            rows = (x.shape[0] - tile * 8).min(8)
            flat = chosen.reshape([1, 32], valid_shape=[1, rows * 4])
            counts.scatter_(1, flat, 1, reduce="add")
        loads[:] = counts

    x, gamma = torch.randn(21, 32).bfloat16(), torch.rand(32).bfloat16()
    gate, bias = torch.randn(16, 32), torch.randn(16)
    outputs = torch.empty(21, 4), torch.empty(21, 4).int(), torch.empty(16).int()
    kernel(x, gamma, gate, bias, *outputs)
    logits = torch.nn.functional.rms_norm(x.float(), [32], gamma.float(), 1e-6) @ gate.T + bias
    best, chosen = torch.nn.functional.softplus(logits).sqrt().topk(4)
    expected = (
        best / best.sum(-1, True),
        chosen.int(),
        chosen.flatten().bincount(minlength=16).int(),
    )
    torch.testing.assert_close(outputs, expected)


@pytest.mark.parametrize("length", [1, 16, 41])
def test_attention_over_chosen_positions_of_a_paged_cache(torch, length):
    @pypto.jit
    def kernel(q: Tensor, cache: Tensor, table: Tensor, chosen: Tensor, n: Tensor, out: Tensor):
        rows = pypto.reshape(cache, [-1, 8], inplace=True)
        total, peak, mass = Tensor([4, 8], DT_FP32), Tensor([4, 1]), Tensor([4, 1])
        for tile in pypto.loop((n[0] + 15) / 16):
            size = (n[0] - tile * 16).min(16)
            places = pypto.view(chosen, [16], [tile * 16], valid_shape=[size])
            pages = places // 4
            slots = table[0:pages] * 4 + (places - pages * 4)
            keys = pypto.gather(rows, 0, slots.unsqueeze(1).expand_clone([16, 8]))
            scores = (q @ keys.transpose(0, 1)) / 8**0.5
            top = pypto.amax(scores, -1, True)
            if pypto.cond(pypto.is_loop_begin(tile)):
                powers = pypto.exp(scores - top)
                total[:], mass[:] = powers @ keys, powers.sum(-1, True)
            else:
                top = pypto.maximum(top, peak)
                powers, shrink = pypto.exp(scores - top), pypto.exp(peak - top)
                total[:] = total * shrink + powers @ keys
                mass[:] = mass * shrink + powers.sum(-1, True)
            peak[:] = top
            if pypto.is_loop_end(tile):
                out[:] = pypto.div(total, mass, pypto.PrecisionType.INTRINSIC).cast(DT_BF16)

    q, cache, table = torch.randn(4, 8), torch.randn(20, 4, 1, 8), torch.randperm(20).int()
    chosen, out = torch.randperm(80)[:48].int(), torch.empty(1, 4, 8).bfloat16()
    chosen[length:] = -1
    kernel(q, cache, table, chosen, torch.tensor([length]).int(), out)
    keys = cache[table].view(80, 8)[chosen[:length]]
    expected = torch.nn.functional.scaled_dot_product_attention(q[None], keys[None], keys[None])
    torch.testing.assert_close(out, expected.bfloat16())


def test_rotating_and_quantizing_keys_into_a_paged_cache(torch):
    @pypto.jit
    def kernel(
        keys: Tensor([DYNAMIC, 8], DT_FP32),
        cos: Tensor,
        sin: Tensor,
        slots: Tensor([DYNAMIC]),
        cache: Tensor([DYNAMIC, ...], DT_INT8),
    ):
        for first, rows in pypto.loop_unroll(keys.shape[0], unroll_list=[4, 2]):
            x = keys[first : first + rows]
            turned = pypto.concat([-x[:, 4:], x[:, :4]], -1)
            x = x * cos[first : first + rows] + turned * sin[first : first + rows]
            scale = x.abs().amax(-1, True) / 127
            whole = pypto.cast(x / scale, DT_INT32, pypto.CastMode.CAST_RINT)
            narrow = whole.cast(DT_FP16, pypto.CastMode.CAST_ROUND).cast(DT_INT8)
            packed = pypto.concat([narrow, pypto.view(scale, dtype=DT_INT8)], 1)
            index = slots[first : first + rows].reshape([rows, 1])
            cache[:] = pypto.scatter_update(cache, -2, index, packed.reshape([rows, 1, 1, 12]))

    keys, angles, slots = torch.randn(7, 8), torch.randn(7, 8), torch.randperm(12)[:7]
    cache = torch.ones(3, 4, 1, 12, dtype=torch.int8)
    expected = cache.clone()
    kernel(keys, angles.cos(), angles.sin(), slots, cache)
    x = keys * angles.cos() + torch.cat([-keys[:, 4:], keys[:, :4]], 1) * angles.sin()
    scale = x.abs().amax(1, True) / 127
    parts = (x / scale).round().to(torch.int8), scale.view(torch.int8)
    expected.view(12, 12)[slots] = torch.cat(parts, 1)
    assert torch.equal(cache, expected)


def test_an_indexer_of_compressed_blocks(torch):
    @pypto.jit
    def kernel(scores: Tensor([DYNAMIC, 40]), seen: Tensor([DYNAMIC]), out: Tensor([DYNAMIC, 4])):
        lowest = pypto.Element(DT_FP32, float("-inf"))
        for first in pypto.loop(0, scores.shape[0], 4):
            rows = pypto.min(scores.shape[0] - first, 4)
            blocks = scores[first : first + 4].reshape([4, 10, 4], valid_shape=[rows, 10, 4])
            limit = (seen[first : first + 4] // 4).unsqueeze(-1)
            merit = pypto.where(pypto.arange(10) >= limit, lowest, blocks.amax(-1))
            pypto.set_vec_tile_shapes(4, 32)
            order = pypto.argsort(merit, -1, descending=True)[:, :4]
            out[first:, :] = pypto.where(pypto.lt(order, limit), order, -1)

    scores, seen = -torch.rand(6, 40), torch.tensor([0, 3, 9, 16, 31, 40]).int()
    kernel(scores, seen, out := torch.empty(6, 4).int())
    for row, merit, count in zip(out, scores.view(6, 10, 4).amax(-1), seen // 4, strict=True):
        expected = merit[:count].topk(min(count, 4)).indices.tolist()
        assert row.tolist() == expected + [-1] * (4 - len(expected))
