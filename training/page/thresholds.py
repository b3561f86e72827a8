"""The page network's thresholds, fitted on simulated scenes that its weights never saw."""

from collections import defaultdict

import numpy as np

from legibly.networks.crops import Pyramid
from legibly.networks.page import CONTENTS, look
from training.page.examples import Example

_FALSE_ALARMS = {"missing": 0.08, "surely_missing": 0.015}
"""The share of whole pages that may reach each threshold. Most have a harmless object on them."""
_FALSE_BLANKS = 0.0005
"""Of pages with words. Those are very faint, and words that the reader makes out overrule it."""
_SEVERAL_WORDS = 4


def fit_thresholds(examples: list[Example]) -> dict[str, float]:
    """Runs the model that LEGIBLY_MODEL names, and prints what each kind of fault gets."""
    seen = (look(Pyramid(each.pixels())) for each in examples)
    alarm, blank = np.array([(maps.missing.max(), maps.chance("blank")) for maps in seen]).T
    whole = np.array([each.is_whole for each in examples])
    written = np.array([CONTENTS[each.content] in ("print", "handwriting") for each in examples])
    fitted = {name: np.quantile(alarm[whole], 1 - share) for name, share in _FALSE_ALARMS.items()}
    fitted["blank"] = max(0.5, np.quantile(blank[written], 1 - _FALSE_BLANKS))

    raised = defaultdict(list)
    for example, is_whole, chance in zip(examples, whole, alarm, strict=True):
        if " " not in example.note and (is_whole or example.words_missing >= _SEVERAL_WORDS):
            name = example.note or "nothing", "beside the text" if is_whole else "on the text"
            raised[name].append(chance >= fitted["missing"])
    for (kind, place), alarms in sorted(raised.items()):
        print(f"{kind} {place}: {np.mean(alarms):.1%} of {len(alarms)} raise the alarm")
    return {name: round(float(value), 4) for name, value in fitted.items()}
