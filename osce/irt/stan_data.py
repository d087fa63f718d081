"""The data block of stan/interaction.stan."""

from typing import Any

import numpy as np

from osce.irt.design import Design, run_starts, runs
from osce.irt.linking import components


def stan_data(design: Design) -> dict[str, Any]:
    pair_steps = design.item_steps[design.pair_item]
    rater_panel, item_panel = components(design.pair_rater, design.pair_item)

    # Steps sum to zero, so a scale has one free shift fewer than it has steps. Each set of items
    # and raters that are joined by one scale has shifts of its own.
    use_set, item_set = components(design.pair_use, design.pair_item)
    set_shifts = np.zeros(item_set.max() + 1, dtype=np.intp)
    set_shifts[item_set] = design.item_steps - 1

    indices = {
        "candidate": design.candidate,
        "pair_item": design.pair_item,
        "pair_rater": design.pair_rater,
        "threshold_pair": np.repeat(np.arange(len(pair_steps)), pair_steps),
        "threshold_item_step": runs(run_starts(design.item_steps)[design.pair_item], pair_steps),
        "threshold_rater_step": runs(run_starts(design.use_steps)[design.pair_use], pair_steps),
        "candidate_group": design.candidate_group,
        "pair_group": design.pair_group,
        "item_panel": item_panel,
        "rater_panel": rater_panel,
        "item_shift": runs(run_starts(set_shifts)[item_set], set_shifts[item_set]),
        "rater_shift": runs(run_starts(set_shifts)[use_set], set_shifts[use_set]),
    }
    return {name: index + 1 for name, index in indices.items()} | {
        "N": len(design.category),
        "J": len(design.candidates),
        "I": len(design.items),
        "R": len(design.raters),
        "C": len(pair_steps),
        "U": len(design.uses),
        "G": int(design.candidate_group.max()) + 1,
        "P": int(item_panel.max()) + 1,
        "S": int(set_shifts.sum()),
        "score": design.category,
        "pair_scores": design.pair_scores,
        "pair_steps": pair_steps,
        "item_steps": design.item_steps,
        "use_steps": design.use_steps,
    }
