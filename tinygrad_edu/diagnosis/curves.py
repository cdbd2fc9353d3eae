"""What the curves of a History show. Each function yields pairs of a fault and its evidence."""

import numpy as np

from ..training import History
from .network import Symptoms
from .score import Score

# Each of these is a part of another loss.
ROUNDING = 1e-6  # a change so small is none
JITTER = 0.02  # a rate that makes the loss rise by more, in the mean, is too high
LEVEL = 0.1  # a loss that falls by less in the second half of the epochs may be done
CLIMB = 0.05  # a validation loss that ends so far above its lowest has turned
FAR_BELOW = 0.2
WORSE = 1.1
SPIKE = 2

# Each of these is a part of the baseline: the loss of ignoring the inputs.
BRISK = 0.01  # a rate that moves the loss so far in one epoch is not too low
NOTICEABLE = 0.01  # for a rise of the validation loss
SLIGHT = 0.02  # a loss that is flat after a smaller gain may be on a plateau
NOISY = 0.4  # data is noisy if the validation loss never gets below this
WIDE = 0.5  # for the gap between the training and the validation loss
NOT_LOW = 0.8

STILL_FALLING = 0.3  # of the loss's whole fall, if that much came in the second half
STEADY = 0.7  # of the epochs, if the loss falls in so many. Batches make it rise in some.
ACCURACY_GAP = 0.12  # between training and validation


def has_levelled_off(history: History, score: Score) -> bool:
    """A flat loss before anything is learned does not count: that may be a plateau."""
    loss = history.loss
    late_fall = loss[len(loss) // 2] - loss[-1]
    whole_fall = (
        min(loss[0], score.step_baseline) - loss[-1]
    )  # coming down to the baseline is no feat
    slowed_down = late_fall < STILL_FALLING * whole_fall
    return score.gain > SLIGHT and slowed_down and late_fall < LEVEL * loss[-1]


def has_turned(held_out: list[float], score: Score) -> bool:
    """Whether the validation loss has ended clearly above its lowest."""
    lowest = min(held_out)
    return held_out[-1] - lowest > max(CLIMB * lowest, NOTICEABLE * score.step_baseline)


def of_rate(history: History, score: Score, explained: bool) -> Symptoms:
    """If a high loss is `explained` by something else, a higher rate would not mend it."""
    loss, baseline = np.array(history.loss), score.step_baseline
    changes = np.diff(loss)
    changes[abs(changes) < ROUNDING * abs(loss[1:])] = 0
    late = changes[len(changes) // 2 :]
    course = f"the loss went from {loss[0]:.3g} to {loss[-1]:.3g} in {len(loss)} epochs"

    start = max(loss[0], baseline)  # large weights give a huge loss, with huge changes, at any rate
    jumps_about = late.clip(min=0).mean() > JITTER * start
    spiked = loss.max() > (SPIKE if score.has_learned else WORSE) * start
    creeps = (late <= 0).mean() > STEADY and abs(changes).max() < BRISK * baseline
    if score.stuck and (jumps_about or spiked):
        rises = (changes > 0).sum()
        yield "rate too high", f"{course}, rose in {rises} of them, and peaked at {loss.max():.3g}."
    elif score.stuck and creeps and not explained:
        yield "rate too low", f"{course}. With steps so small, it has far to go."


def of_validation(history: History, score: Score) -> Symptoms:
    held_out, trained, baseline = history.val_loss, history.loss[-1], score.step_baseline
    # Overfitting takes time. After one epoch, like rows still have about the same loss.
    early = history.loss[1]
    starts_apart = not FAR_BELOW * early < held_out[0] < SPIKE * max(early, baseline)
    if starts_apart and held_out[-1] > max(NOT_LOW * baseline, SPIKE * trained):
        evidence = (
            f"after one epoch the validation loss was {held_out[0]:.3g} and the training loss "
            f"{early:.3g}. The two sets of targets, or of inputs, probably differ in scale."
        )
        yield "unlike validation data", evidence
        return
    best = np.argmin(held_out)
    # A model that misses a pattern has not learned the noise: its validation loss only wavers.
    learns_noise = trained < history.loss[best] and not score.misses_a_pattern
    climbed = learns_noise and has_turned(held_out, score)
    far_behind = held_out[-1] > max(SPIKE * trained, trained + WIDE * baseline)
    # On clean data, one sure mistake among a few validation rows raises their loss, but is
    # no overfitting. There the accuracy has to fall behind too.
    gap = history.accuracy[-1] - history.val_accuracy[-1] if history.val_accuracy else 1
    noisy = held_out[best] > NOISY * baseline
    if (climbed and noisy) or ((climbed or far_behind) and gap > ACCURACY_GAP):
        evidence = (
            f"the training loss ended at {trained:.3g}, and the validation loss at "
            f"{held_out[-1]:.3g}. That was lowest in epoch {best + 1}, at {held_out[best]:.3g}."
        )
        yield "overfitting", evidence
