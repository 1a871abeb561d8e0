"""PyTorch's cdist and argmin on the job of vq-gpu.js, which runs this. Prints median milliseconds as JSON."""
import json
import statistics
import sys
import time

import numpy
import torch

SIDE = 4
ROUNDS = 101

folder = sys.argv[1]
width, height, mean = map(int, sys.argv[2:])
picture = torch.from_numpy(numpy.fromfile(f"{folder}/picture", numpy.uint8))
offsets = numpy.fromfile(f"{folder}/words", numpy.int16).reshape(-1, SIDE * SIDE)
ours = torch.from_numpy(numpy.fromfile(f"{folder}/indices", numpy.uint16).astype(numpy.int16))
words = torch.from_numpy((offsets + mean).clip(0, 255)).float().cuda()


def blocks_of(samples):
    grid = samples.view(height // SIDE, SIDE, width // SIDE, SIDE)
    return grid.permute(0, 2, 1, 3).reshape(-1, SIDE * SIDE).float()


def nearest(blocks):
    return torch.cdist(blocks, words).argmin(1)


def kernel_ms(blocks):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    nearest(blocks)
    end.record()
    torch.cuda.synchronize()
    return start.elapsed_time(end)


def host_to_host():
    return nearest(blocks_of(picture.cuda())).to(torch.int16).cpu()


def host_ms():
    start = time.perf_counter()
    host_to_host()
    return (time.perf_counter() - start) * 1000


resident = blocks_of(picture.cuda())
for _ in range(200):
    found = host_to_host()
print(json.dumps({
    "kernel": statistics.median(kernel_ms(resident) for _ in range(ROUNDS)),
    "host": statistics.median(host_ms() for _ in range(ROUNDS)),
    "agreement": f"{100 * (found == ours).double().mean().item():.3f}%",
}))
