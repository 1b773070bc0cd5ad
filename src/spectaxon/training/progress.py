"""The one place that touches the Trainer's counters."""

import lightning as L

from spectaxon.preprocess.pipeline import Options


def skip_ahead(trainer: L.Trainer, epochs: int) -> None:
    """From within an epoch's first step: counts it as the last step of `epochs` whole epochs."""
    loop, per_epoch = trainer.fit_loop.epoch_loop, int(trainer.num_training_batches)
    steps = epochs * per_epoch - 1
    trainer.fit_loop.epoch_progress.increment_by(epochs - 1)
    optimizer = loop.automatic_optimization.optim_progress.optimizer
    for counter in (loop.batch_progress, optimizer.step, optimizer.zero_grad):
        counter.total.increment_by(steps)
        counter.current.increment_by(per_epoch - 1)
    loop.batch_progress.is_last_batch = True
    loop._batches_that_stepped += steps
    if trainer.progress_bar_callback:  # it reads the epoch's number only there
        trainer.progress_bar_callback.on_train_epoch_start(trainer, trainer.lightning_module)


def settle(fit_loop: Options) -> None:
    """Makes a checkpoint's counters say exactly where training goes on.

    Lightning counts an epoch that `max_steps` cut short as done. And under `max_steps` it goes back into an
    epoch that was done, finds no batch left, and counts it a second time.
    """
    epochs, batches = fit_loop["epoch_progress"], fit_loop["epoch_loop.batch_progress"]
    if epochs["current"]["processed"] < epochs["current"]["started"]:
        return  # saved within an epoch, which Lightning resumes rightly
    cut_short = batches["current"]["ready"] > 0 and not batches["is_last_batch"]
    for counter in (epochs["current"], epochs["total"]):
        if cut_short:
            counter["processed"] -= 1
        counter["completed"] = counter["processed"]
    if not cut_short:
        batches["current"] = dict.fromkeys(batches["current"], 0)
        batches["is_last_batch"] = False
