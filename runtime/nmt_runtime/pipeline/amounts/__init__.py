"""Numbers, prices, measures, dates and times: read once for each side, then compared or put right."""

from nmt_runtime.pipeline.amounts.amount import Reading
from nmt_runtime.pipeline.amounts.comparison import afternoon_lost, numbers_changed, units_changed
from nmt_runtime.pipeline.amounts.figures import FIGURE, localise
from nmt_runtime.pipeline.amounts.mending import mend
from nmt_runtime.pipeline.amounts.rewriting import (
    half_hours_in_figures,
    hide_amounts,
    in_plain_figures,
    with_multipliers_in_full,
)

__all__ = [
    "FIGURE",
    "Reading",
    "afternoon_lost",
    "half_hours_in_figures",
    "hide_amounts",
    "in_plain_figures",
    "localise",
    "mend",
    "numbers_changed",
    "units_changed",
    "with_multipliers_in_full",
]
