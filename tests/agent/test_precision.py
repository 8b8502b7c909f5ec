import numpy as np
import pytest
import torch
from small import first_slots, results, small_pack

from dqn_lab.agent import products
from dqn_lab.agent.products import has_bf16, product
from dqn_lab.training import machine

needs_bf16 = pytest.mark.skipif(not has_bf16(), reason="this CPU has no bfloat16")

WIDE = "network.hidden=[250,170] train.batch_size=67"
LONG_SUMS = "network.hidden=[64,64] train.batch_size=2048 train.steps=500"


@pytest.fixture
def in_blocks(monkeypatch):
    """Products are split as under AVX-512, whatever this CPU has."""
    monkeypatch.setattr(products, "threadpool_info", lambda: [{"architecture": "SkylakeX"}])
    monkeypatch.setattr(products, "_blocks", products._blocks.__wrapped__)
    assert products._blocks(64, 256 * 256) == 8


def test_products_in_blocks_give_the_same_bits_alone_and_packed(train, in_blocks):
    line = "network.hidden=[256,256,32] train.batch_size=64 train.steps=200"
    assert results(train(f"{line} seed=5")[0]) == results(train(f"{line} seed=[1,2,5]")[2])


@pytest.mark.parametrize("shape", [(128, 120, 84), (64, 256, 256), (67, 250, 170), (32, 1024, 128), (9, 1, 30_000)])
def test_a_product_is_right_by_every_route(shape, in_blocks):
    rows, inner, columns = shape
    source = np.random.default_rng(0)
    left, right = (source.standard_normal((2, *each), np.float32) for each in ((rows, inner), (inner, columns)))
    for factors in ((left, right), (left.mT.copy().mT, right), (left, right.mT.copy().mT)):
        padded = np.zeros((2, rows * columns + 5), np.float32)
        out = padded[:, 5:].reshape(2, columns, rows).mT
        product(*factors, out)
        assert np.allclose([product(*factors), out], left.astype(float) @ right, atol=1e-3)


@needs_bf16
@pytest.mark.parametrize("line", [WIDE, f"{WIDE} algo=rainbow network.layer_norm=true", "env=minatar network=impala"])
def test_bf16_rounds_the_gradient_and_keeps_the_rest_in_float32(line):
    gradients = []
    for precision in ("fp32", "bf16"):
        pack = small_pack(f"{line} train.precision={precision}", steps=90)
        size = pack.config.train.batch_size
        assessment = pack.agent.learn(first_slots(pack, size), np.ones((1, size), np.float32), lr=0.01)
        gradients.append(pack.agent.online.tracked.gradient)
    kept = [assessment.losses, assessment.statistics["q_mean"], pack.agent.online.mean, pack.agent.optimizer.moments]
    assert {tensor.dtype for tensor in kept} == {torch.float32}
    assert 1e-4 < (gradients[0] - gradients[1]).norm() / gradients[0].norm() < 0.05


@needs_bf16
@pytest.mark.parametrize("line", [WIDE, "network.hidden=[1100,600]", LONG_SUMS, f"{LONG_SUMS} threads=2"])
def test_bf16_gives_the_same_bits_alone_and_packed(train, line):
    line = f"train.batch_size=32 train.precision=bf16 train.steps=140 {line}"
    assert results(train(f"{line} seed=5")[0]) == results(train(f"{line} seed=[1,2,5]")[2])


def test_bf16_is_refused_where_it_would_crawl(refusal, monkeypatch):
    monkeypatch.setattr(machine, "has_bf16", lambda: False)
    assert "train.precision=fp32" in refusal("train train.precision=bf16")


@pytest.mark.parametrize("flushing", [False, True])
def test_training_leaves_the_callers_denormals_as_they_were(flushing):
    denormal = 5e-324
    torch.set_flush_denormal(flushing)
    try:
        small_pack(steps=110)
        assert (denormal * 2 == 0) == flushing
    finally:
        torch.set_flush_denormal(False)
