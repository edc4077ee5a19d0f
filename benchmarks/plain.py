"""The baseline: the paper's network and DPD step, written plainly.

Eager fp32 in the default memory layout, one image at a time.
It imports nothing of mmdpd. As a program it finds the heads in the images that it is given.
"""

import sys
from copy import deepcopy

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

VGG = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MEAN, STD = torch.tensor([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], device=DEVICE)


def block(inputs, outputs, size, bias=False):
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=bias)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Threshold(nn.Sequential):
    def __init__(self):
        super().__init__()
        for inputs, outputs in ((768, 256), (256, 128), (128, 64)):
            self.extend([nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.PReLU()])
        pool = nn.AvgPool2d(15, 1, 7)
        self.extend([pool, nn.Conv2d(64, 1, 1, bias=False), pool])

    def forward(self, features, confidence):
        features = F.interpolate(features.detach(), scale_factor=1 / 2)
        z = super().forward(features * F.interpolate(confidence.detach(), scale_factor=1 / 8))
        return F.interpolate(0.2 + 1 / (2 + torch.exp(-10 * z)), scale_factor=8)


class Network(nn.Module):
    """Its weights are in the order of mmdpd's locator."""

    def __init__(self):
        super().__init__()
        self.stages, width = nn.ModuleList(), 3
        for widths in VGG:
            self.stages.append(nn.Sequential(*[nn.MaxPool2d(2)] * bool(self.stages)))
            for channels in widths:
                self.stages[-1].append(block(width, channels, 3, bias=True))
                width = channels
        self.laterals = nn.ModuleList(block(channels, 256, 1) for channels in (256, 512, 512))
        self.outputs = nn.ModuleList(block(256, 256, 3) for _ in range(3))
        self.decoder = nn.Sequential(
            block(768, 768, 1),
            nn.ConvTranspose2d(768, 64, 4, 2, 1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(64, 1, 4, 2, 1),
        )
        self.threshold = Threshold()
        self.to(DEVICE)

    def forward(self, images):
        """Features, confidence and threshold, of 8-bit RGB of shape (B, H, W, 3)."""
        stages = [((images.to(DEVICE) - MEAN) / STD).permute(0, 3, 1, 2).contiguous()]
        for stage in self.stages:
            stages.append(stage(stages[-1]))
        levels = [lateral(stage) for lateral, stage in zip(self.laterals, stages[3:], strict=True)]
        for i in (1, 0):
            levels[i] = levels[i] + F.interpolate(levels[i + 1], scale_factor=2)
        levels = [F.interpolate(self.outputs[i](levels[i]), scale_factor=2**i) for i in range(3)]
        features = torch.cat(levels, 1)
        confidence = self.decoder(features).sigmoid()
        return features, confidence, self.threshold(features, confidence)

    def like(self, locator):
        """With the weights of one of mmdpd's locators."""
        weights = zip(self.state_dict(), locator.state_dict().values(), strict=True)
        self.load_state_dict(dict(weights))
        return self

    @torch.no_grad()
    def locate(self, image):
        _, confidence, threshold = self.eval()(torch.tensor(image)[None])
        binary = (confidence >= threshold)[0, 0].cpu().numpy().astype(np.uint8)
        _, _, stats, centroids = cv2.connectedComponentsWithStats(binary, connectivity=4)
        return centroids[1:][stats[1:, cv2.CC_STAT_AREA] >= 3]


def binarize(confidence, threshold):
    surrogate = 0.2 * confidence - threshold
    return (confidence >= threshold).float() + (surrogate - surrogate.detach())


class Trainer:
    """Algorithm 2's second phase."""

    def __init__(self, network):
        self.network, self.generator = network.train(), Threshold().to(DEVICE)
        self.momentum = deepcopy(network).eval()
        parameters = [*network.parameters(), *self.generator.parameters()]
        self.optimizer = torch.optim.Adam(parameters, 1e-5, weight_decay=1e-5)

    def step(self, first, mask, second):
        features, confidence, threshold = self.network(first)
        binary, mask = binarize(confidence, threshold), mask.to(DEVICE)
        loss = F.mse_loss(confidence, mask) + F.l1_loss(binary, mask)
        proxy = binarize(confidence, self.generator(features, confidence))
        loss += 1 - (2 * (binary * proxy).sum() + 1) / (binary.sum() + proxy.sum() + 1)
        loss += F.l1_loss(binary, proxy)
        own = self.network(second)[1:]
        with torch.no_grad():
            averaged = self.momentum(second)[1:]
        loss += F.mse_loss(own[0], averaged[0]) + F.l1_loss(binarize(*own), binarize(*averaged))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        pairs = zip(*(n.state_dict().values() for n in (self.momentum, self.network)), strict=True)
        for slow, fast in pairs:
            if slow.is_floating_point():
                slow.copy_(0.99 * slow + 0.01 * fast)
        return loss.item()


if __name__ == "__main__":
    network = Network()
    for path in sys.argv[1:]:
        print(len(network.locate(cv2.imread(path, cv2.IMREAD_COLOR_RGB))), flush=True)
