import copy

import numpy as np
import pytest
import torch
from timm.layers import EcaModule, SEModule
from timm.layers.cbam import CbamModule

from lookalike.encoders.networks.instance import InstanceNetwork
from lookalike.errors import DivergedError, InvalidInputError
from lookalike.training.augment.marks import augment_marks, augment_marks_gently
from lookalike.training.augment.photos import augment_photos
from lookalike.training.augment.random_params import DRAWS, RandomParams
from lookalike.training.checkpoints import restore_checkpoint, save_checkpoint
from lookalike.training.recipe import find_recipe
from lookalike.training.small_maps import use_matrix_products
from lookalike.training.trainer import synchronise_batch_norm
from tests.pictures import BRANDS, logo
from tests.ranks import LOSSES, assert_ranks_compute_what_one_does, trainer


@pytest.mark.parametrize("size", [2, 3])
def test_several_ranks_compute_what_one_does(tmp_path, size):
    assert_ranks_compute_what_one_does(tmp_path, size, "cpu")


@pytest.mark.parametrize("optimiser", ["sgd", "adamw"])
def test_a_resumed_run_goes_on_exactly(tmp_path, optimiser):
    first, second = (trainer(optimiser=optimiser, freeze_batch_norm=False) for _ in range(2))
    first.step(), first.step()
    save_checkpoint(first, tmp_path)
    (tmp_path / "000000009").mkdir()  # What a kill in the middle of a later checkpoint leaves.
    restore_checkpoint(second, tmp_path)
    assert [second.step() for _ in range(3)] == [first.step() for _ in range(3)]


def test_imitation_adds_the_weighted_distance_to_the_teacher_targets():
    taught, alone = (trainer(**LOSSES["taught"] | {"imitation": w}) for w in (4, 1))
    outputs = torch.nn.functional.normalize(torch.randn(23, 40)).requires_grad_()
    cosines = (outputs[:, 32:] * torch.from_numpy(taught.teacher_targets)).sum(dim=1)
    (literal := 3 * (1 - cosines).mean()).backward()
    both, one = (each._loss(outputs.detach(), torch.arange(23)) for each in (taught, alone))
    torch.testing.assert_close(both[0] - one[0], literal.detach())
    torch.testing.assert_close(both[1] - one[1], outputs.grad)


def test_an_epoch_updates_every_row():
    own = trainer()
    before = own.bank.rows.clone()
    for _ in range(own.steps_per_epoch):
        own.step()
    assert (own.bank.rows != before).any(dim=1).all()


@pytest.mark.parametrize("loss", ["nce", "softmax"])
def test_a_loss_that_is_not_finite_leaves_the_bank_alone(loss):
    own = trainer(loss=loss)
    own.step()
    before = own.bank.rows.clone()
    own.network.head[0].weight.data[0] = torch.nan
    with pytest.raises(DivergedError, match="step 2"):
        own.step()
    assert torch.equal(own.bank.rows, before)


def test_an_overflow_in_the_first_step_costs_only_that_step(monkeypatch):
    """Under this switch PyTorch fills memory that nobody has written with NaN."""
    torch.use_deterministic_algorithms(True)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    try:
        own = trainer()
        own.scaler, before = torch.GradScaler("cpu"), copy.deepcopy(own.network)
        weight = own.network.head[0].weight
        overflow = weight.register_hook(lambda gradient: gradient + torch.inf)
        own.step()
        assert torch.equal(weight, before.head[0].weight)
        overflow.remove()
        own.step()
    finally:
        torch.use_deterministic_algorithms(False)
    start, recipe = before.head[0].weight, own.recipe
    expected = start - recipe.learning_rate * (weight.grad + recipe.weight_decay * start)
    torch.testing.assert_close(weight, expected)


@pytest.mark.parametrize(
    "changes",
    [
        *({"attention": attention} for attention in ("eca", "se", "cbam")),
        {"backbone": "skresnet50", "attention": "none"},
        {"backbone": "resnext50_32x4d", "attention": "se"},
        {"backbone": "resnet18", "attention": "none", "head": "spatial"},
        {"backbone": "resnet18", "attention": "none", "head": "early"},
        {"backbone": "test_resnet"},
    ],
)
@torch.no_grad()
def test_synchronised_batch_norm_computes_the_same(changes):
    plain = network(**changes)
    synchronised = synchronise_batch_norm(copy.deepcopy(plain))
    assert not any(isinstance(m, torch.nn.BatchNorm2d) for m in synchronised.modules())
    assert synchronised.state_dict().keys() == plain.state_dict().keys()
    canvases = torch.randint(256, (4, 32, 32, 3), generator=torch.Generator().manual_seed(0))
    for training in (True, False):
        outputs = (each.train(training)(canvases) for each in (plain, synchronised))
        torch.testing.assert_close(*outputs)


def network(**changes):
    return InstanceNetwork(find_recipe("paper", changes).architecture, 32)


@pytest.mark.parametrize(
    ("kernel", "expected"), [(None, [5, 5, 5, 7]), (3, [3] * 4), ("9", [9] * 4)]
)
def test_eca_kernels(kernel, expected):
    body = network(kernel=kernel).body
    stages = body.layer1, body.layer2, body.layer3, body.layer4
    assert [stage[-1].se.conv.kernel_size[0] for stage in stages] == expected


@pytest.mark.parametrize(
    ("attention", "gate"), [("eca", EcaModule), ("se", SEModule), ("cbam", CbamModule)]
)
def test_every_bottleneck_has_the_gate(attention, gate):
    assert sum(isinstance(m, gate) for m in network(attention=attention).modules()) == 16


@pytest.mark.parametrize(
    "changes",
    [
        {"stem": "cifar"},
        {"backbone": "skresnet50", "attention": "none"},
        {"backbone": "resnext50_32x4d"},
    ],
)
def test_other_architectures_give_unit_embeddings(changes):
    embeddings = network(**changes).eval()(torch.zeros(2, 32, 32, 3, dtype=torch.uint8))
    assert embeddings.shape == (2, 128)
    torch.testing.assert_close(embeddings.norm(dim=1), torch.ones(2))


@pytest.mark.parametrize("head", ["linear", "spatial", "early"])
@pytest.mark.parametrize("taught", [0, 100])
def test_the_projection_cuts_where_the_blocks_meet(head, taught):
    recipe = find_recipe("distilled", {"head": head, "taught": taught, "imitation": taught})
    blocks = InstanceNetwork(recipe.architecture, 64).eval().blocks(torch.zeros(2, 64, 64, 3))
    whitening = recipe.whitening_by_block
    assert tuple(np.cumsum([block.shape[1] for block in blocks[:-1]])) == whitening.cuts
    assert len(whitening.blocks) == len(blocks)


@torch.inference_mode()
def test_only_the_edges_tell_a_mark_from_its_mirror_image():
    distilled = InstanceNetwork(find_recipe("distilled").architecture, 96).eval()
    canvas = torch.tensor(np.asarray(logo("nike").resize((96, 96))))
    edges, *learned = distilled.blocks(torch.stack([canvas, canvas.flip(1)]))
    assert edges[0] @ edges[1] < 0.8
    for block in learned:
        torch.testing.assert_close(block[0], block[1])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kernel": 4}, "odd"),
        ({"taught": 8, "views": True}, "needs imitation"),
        ({"taught": 8, "imitation": 1}, "needs views"),
        ({"rate": 1}, "learning_rate"),
        ({"backbone": "resnet5"}, "no model"),
        ({"backbone": "vgg16"}, "cannot build"),
    ],
)
def test_a_bad_setting_names_the_cause(changes, cause):
    with pytest.raises(InvalidInputError, match=cause):
        network(**changes)


@pytest.mark.parametrize("augment", [augment_marks, augment_marks_gently, augment_photos])
def test_a_sample_is_changed_by_its_own_params_alone_and_stays_visible(augment):
    logos = np.stack([np.asarray(logo(brand, "teal").resize((64, 64))) for brand in BRANDS * 5])
    images = torch.tensor(logos).permute(0, 3, 1, 2) / 255
    draws = torch.rand(100, DRAWS, generator=torch.Generator().manual_seed(0))
    changed = augment(images, 64, RandomParams(draws))
    torch.testing.assert_close(augment(images[7:9], 64, RandomParams(draws[7:9])), changed[7:9])
    assert -1e-5 <= changed.min() < changed.max() <= 1 + 1e-5
    assert (changed.std(dim=(2, 3)).amax(dim=1) > 0.02).float().mean() > 0.95


@pytest.mark.parametrize("side", [32, 48])
def test_matrix_products_give_what_the_convolutions_do(side):
    plain = network(backbone="resnet26").double().eval()
    for parameter in plain.parameters():  # timm starts each block at zero, which would hide it.
        parameter.data += 0.02 * torch.randn_like(parameter)
    fast = copy.deepcopy(plain)
    use_matrix_products(fast)
    images = torch.randn(2, 3, side, side).double()
    torch.testing.assert_close(fast.body(images), plain.body(images), rtol=1e-4, atol=1e-5)
