"""What marks undergo from one hand to the next: redrawing, recolouring, framing and warping."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate, pad

from lookalike.training.augment.photos import luma, turn_hue
from lookalike.training.augment.random_params import RandomParams


def augment_marks(images: Tensor, side: int, params: RandomParams) -> Tensor:
    """From (n, 3, side, side) to the same, both from 0 to 1. The corner shows the paper."""
    paper, framed = images[:, :, :1, :1], params.chance(0.15)
    images = _warp(images, side, params, torch.where(framed, params.between(0.58, 0.76), 1)[:, 0])
    contrast = (images - paper).abs().amax(dim=1, keepdim=True)
    contrast = contrast / contrast.amax(dim=(2, 3), keepdim=True).clamp(min=0.1)
    cover = _step(contrast, 0.15)
    redrawn = params.chance(0.75)
    ink = torch.where(redrawn, _redraw(images, paper, contrast, cover, params), cover)

    reversed_ = params.chance(0.15) | (framed & params.chance(0.6))
    dark = torch.where(params.chance(0.55), 0, _colour(side, params))
    light = torch.where(params.chance(0.7), 1, params.between(0.5, 1, 3))
    own = turn_hue(images, torch.where(params.chance(0.5), 0, params.between(-0.5, 0.5)))
    paint = torch.where(redrawn, torch.where(reversed_, light, dark), own)
    ground = torch.where(reversed_, torch.where(redrawn, dark, 0.2 * dark), 1)
    marks = ground.lerp(paint, ink)
    marks = torch.where(redrawn | reversed_, marks, own)
    return torch.where(framed, _frame(marks, dark, ~reversed_, side, params), marks)


def augment_marks_gently(images: Tensor, side: int, params: RandomParams) -> Tensor:
    """Most are only warped, and so still show what a teacher saw in them."""
    restyled, changed = params.chance(0.4).flatten(), torch.empty_like(images)
    for samples, change in ((restyled, augment_marks), (~restyled, _warp)):
        if samples.any():
            changed[samples] = change(images[samples], side, params.of(samples))
    return changed


def _warp(images: Tensor, side: int, params: RandomParams, scale: Tensor | float = 1) -> Tensor:
    """Stretch, shear, turn and bend a little."""
    linear = torch.eye(2, device=images.device) + params.between(-0.09, 0.09, 4).view(-1, 2, 2)
    theta = torch.cat([1.03 * linear / scale, params.between(-0.04, 0.04, 2)[..., 0]], dim=2)
    bends = params.between(-0.07, 0.07, 32).view(-1, 2, 4, 4) * params.between(0, 1)
    grid = affine_grid(theta, [len(images), 3, side, side], align_corners=False)
    grid += interpolate(bends, side, mode="bilinear", align_corners=True).permute(0, 2, 3, 1)
    return grid_sample(images, grid, padding_mode="border", align_corners=False)


def _redraw(
    images: Tensor, paper: Tensor, contrast: Tensor, cover: Tensor, params: RandomParams
) -> Tensor:
    """One-colour ink: the strong tones, the silhouette with its seams, or an outline."""
    seams = _step(
        (_dilate(images) + _dilate(-images)).amax(dim=1, keepdim=True), params.between(0.15, 0.45)
    )
    darkness = (luma(images) - luma(paper)).abs()
    darkness = darkness / darkness.amax(dim=(2, 3), keepdim=True).clamp(min=0.05)
    tones = _step(torch.where(params.chance(0.5), darkness, contrast), params.between(0.2, 0.7))
    inner = -_dilate(_dilate(-cover))
    seamed = cover * (1 - seams * inner)
    thin = seams * _step(_fine_edges(images), 0.2)
    outline = torch.where(params.chance(0.4), thin, seams)
    style = params.between(0, 1)
    ink = torch.where(style < 0.35, tones, torch.where(style < 0.55, seamed, outline))
    bolder = ink.lerp(_dilate(ink), params.between(0.5, 1))
    eroded = -_dilate(-ink)
    # Thinning must not rub a line drawing out.
    survives = eroded.sum(dim=(2, 3), keepdim=True) > 0.35 * ink.sum(dim=(2, 3), keepdim=True)
    ink = torch.where(params.chance(0.2) & survives, eroded, ink)
    return torch.where(params.chance(0.25), bolder, ink)


def _frame(marks: Tensor, colour: Tensor, ring: Tensor, side: int, params: RandomParams) -> Tensor:
    """Cut a plate from round to nearly square out of the ground, and draw its rim if `ring`."""
    axis = torch.linspace(-1, 1, side, device=marks.device).abs()
    corner = torch.where(params.chance(0.4), 0.93, params.between(0.1, 0.5))
    across, down = ((each - (0.93 - corner)).relu() for each in (axis, axis[:, None]))
    depth = (corner - torch.hypot(across, down)) * side / 2
    rim = ring * (params.between(1, 5) - depth).clamp(0, 1)
    return torch.ones_like(marks).lerp(marks.lerp(colour.expand_as(marks), rim), depth.clamp(0, 1))


def _colour(side: int, params: RandomParams) -> Tensor:
    """A colour that shows on white, sometimes shading into another."""
    first, second = (params.between(0, 1, 3) * params.between(0.5, 0.95) for _ in range(2))
    ramp = torch.linspace(0, 1, side, device=first.device)[:, None]
    return first.lerp(second, ramp * params.chance(0.3))


def _step(values: Tensor, threshold: Tensor | float) -> Tensor:
    """A threshold that keeps smooth edges."""
    return ((values - threshold) * 4 + 0.5).clamp(0, 1)


def _dilate(images: Tensor) -> Tensor:
    """The maximum over 3 x 3, several times faster on a CPU than `max_pool2d`."""
    wide = pad(images, (1, 1, 1, 1), mode="replicate")
    rows = torch.maximum(torch.maximum(wide[..., :-2], wide[..., 1:-1]), wide[..., 2:])
    return torch.maximum(torch.maximum(rows[:, :, :-2], rows[:, :, 1:-1]), rows[:, :, 2:])


def _fine_edges(images: Tensor) -> Tensor:
    across = pad(images.diff(dim=3).abs(), (0, 1))
    down = pad(images.diff(dim=2).abs(), (0, 0, 0, 1))
    return torch.maximum(across, down).amax(dim=1, keepdim=True)
