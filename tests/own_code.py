"""What a user might write, for the tests to name by `_target_`."""

import os
from pathlib import Path

import lightning as L
from torch import nn


class Net(nn.Module):
    def __init__(self, n_inputs, width=24):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(n_inputs, width), nn.Tanh(), nn.Dropout(0.1))

    def forward(self, values, good):
        return self.layers(values)


class NoteGpus(L.Callback):
    """Writes which GPUs the run may see."""

    def on_train_start(self, trainer, module):
        Path("gpus.txt").write_text(os.environ["CUDA_VISIBLE_DEVICES"])


class NoteRows(L.Callback):
    """Writes a number that tells each training spectrum, a file for each rank and epoch."""

    def on_train_batch_start(self, trainer, module, batch, index):
        with Path(f"rows-{trainer.current_epoch}-{trainer.global_rank}.txt").open("a") as file:
            file.writelines(f"{value}\n" for value in batch.values[:, 100].tolist())
