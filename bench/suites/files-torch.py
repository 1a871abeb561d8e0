"""Times nvJPEG and PyTorch's resize, through torchvision, from host to host. Usage: files-torch.py photo.jpg

It reads a job's name on each line of standard input, runs that job once, and prints its milliseconds.
"""

import sys
import time

import torch
from torchvision.io import decode_jpeg, encode_jpeg, read_file
from torchvision.transforms.v2.functional import resize

file = read_file(sys.argv[1])
pixels = decode_jpeg(file).contiguous()


def thumbnail(width):
    picture = decode_jpeg(file, device="cuda")
    height = round(picture.shape[1] * width / picture.shape[2])
    return encode_jpeg(resize(picture, [height, width], antialias=True), quality=80).cpu()


JOBS = {
    "JPEG to 320 px": lambda: thumbnail(320),
    "JPEG to 1600 px": lambda: thumbnail(1600),
    "JPEG to JPEG": lambda: encode_jpeg(decode_jpeg(file, device="cuda"), quality=80).cpu(),
    "JPEG to pixels": lambda: decode_jpeg(file, device="cuda").cpu(),
    "pixels to JPEG": lambda: encode_jpeg(pixels.cuda(), quality=80).cpu(),
}

print(torch.cuda.get_device_name(), flush=True)
for line in sys.stdin:
    start = time.perf_counter()
    JOBS[line.strip()]()
    print(1000 * (time.perf_counter() - start), flush=True)
