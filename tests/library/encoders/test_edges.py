import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter, ImageOps

from lookalike.encoders.networks.edges import Edges
from tests.pictures import BRANDS, logo


def edges(images, side=176):
    canvases = np.stack([np.asarray(image.resize((side, side))) for image in images])
    return Edges(side)(torch.from_numpy(canvases))


def outlined(image):
    return ImageOps.invert(image.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3)))


def on_grainy_paper(image):
    grain = np.random.default_rng(0).normal(0, 8, (*image.size, 1))
    return Image.fromarray(np.uint8((30 + 0.7 * np.asarray(image) + grain).clip(0, 255)))


@pytest.mark.parametrize("side", [64, 144, 176])
@pytest.mark.parametrize("change", [outlined, ImageOps.invert, on_grainy_paper])
def test_a_changed_logo_keeps_its_edges(change, side):
    logos = [logo(brand) for brand in BRANDS]
    plain = edges(logos, side)
    changed = edges([change(each).crop((3, 3, 197, 197)) for each in logos], side)
    assert torch.cdist(changed, plain).argmin(dim=1).tolist() == list(range(len(logos)))


def test_an_upright_edge_votes_for_its_own_direction_and_column():
    page = np.full((144, 144, 3), 255, np.uint8)
    page[:, :45] = 0
    votes = edges([Image.fromarray(page)]).view(12, 8, 8)
    assert (votes.sum(dim=(1, 2)).argmax(), votes.sum(dim=(0, 1)).argmax()) == (0, 2)


def test_a_blank_page_has_none():
    assert edges([Image.new("RGB", (9, 9), "white")]).max() < 0.05
