"""The first paper's training step as one would write it in plain PyTorch."""

import timm
import torch
from PIL import Image
from torch.nn.functional import normalize
from torchvision import transforms

from lookalike.training.canvases import Canvases


class LiteralTrainer:
    """fp32, torchvision's augmentation of each image, and 4,096 gathered rows for each sample.

    It gets the same small decoded images, so that decoding counts for neither side.
    """

    def __init__(self, canvases: Canvases, device: torch.device) -> None:
        self.canvases, self.rows, self.device, self.z = canvases, len(canvases), device, None
        self.augment = transforms.Compose(
            [
                transforms.RandomResizedCrop(32, scale=(0.2, 1)),
                transforms.RandomGrayscale(0.2),
                transforms.ColorJitter(0.4, 0.4, 0.4, 0.4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
            ]
        )
        attention = {"attn_layer": "eca"}
        self.model = timm.create_model("resnet50", num_classes=128, block_args=attention).to(
            self.device
        )
        self.optimiser = torch.optim.SGD(self.model.parameters(), 0.03, 0.9, weight_decay=1e-4)
        self.bank = normalize(torch.randn(self.rows, 128, device=self.device))

    def step(self) -> float:
        own = torch.randint(self.rows, (256,))
        images = [self.augment(Image.fromarray(each)) for each in self.canvases[own.numpy()]]
        features, own = (
            normalize(self.model(torch.stack(images).to(self.device))),
            own.to(self.device),
        )
        rows = torch.cat(
            [own[:, None], torch.randint(self.rows, (256, 4096), device=self.device)], dim=1
        )
        gathered = self.bank.index_select(0, rows.flatten()).view(256, 4097, 128)
        unnormalised = torch.exp(torch.bmm(gathered, features[:, :, None])[..., 0] / 0.07)
        self.z = self.z or self.rows * unnormalised.mean().item()
        h = unnormalised / self.z / (unnormalised / self.z + 4096 / self.rows)
        loss = -(h[:, 0].log().sum() + (1 - h[:, 1:]).log().sum()) / 256
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.bank[own] = normalize(0.5 * self.bank[own] + 0.5 * features.detach())
        return loss.item()
