"""How many answers the adaptive method needs to match the paper's four lists, in simulation."""

import argparse

import numpy as np

from legibly.rank import Campaign
from legibly.rank.planning import Study, answers_to_reach, curves, run_studies
from legibly.rank.simulation import panel, rate

PAPER_SROCC = 0.964


def mean_curve(study, method, stops, runs, options):
    seeds = range(options.seed, options.seed + runs)
    return curves(run_studies(study, [method], stops, seeds, options.jobs), stops)


def compare(study, stops, runs, options, goal=None):
    (paper,) = mean_curve(study, "insertion", [10**9], max(8, runs // 5), options)
    curve = mean_curve(study, "adaptive", stops, runs, options)
    needed = answers_to_reach(curve, goal or paper.srocc)
    print(f"{study}\n  insertion: SROCC {paper.srocc:.4f} after {paper.answers} answers")
    for point in curve:
        print(
            f"  adaptive: {point.srocc:.4f} ± {point.srocc_sd / runs**0.5:.4f} after "
            f"{point.answers}, reported reliability {point.reliability:.2f}"
        )
    print(f"  reaches {goal or paper.srocc:.4f} after {needed} answers", flush=True)


def coverage(method, answers, seed):
    """The share of true scores, or of true places in a list, that lie in their 95% interval."""
    scores = np.random.default_rng([seed, 1]).uniform(0, 5, 100)
    truth = {str(n): score for n, score in enumerate(scores)}
    campaign = Campaign.create(":memory:", (), "Which has more?", method, seed=seed)
    campaign.images.add_names(truth)
    rate(campaign, truth, panel(), answers, seed)
    places = (scores.argsort().argsort() + 0.5) / len(scores)
    true = scores - scores.mean() if method == "adaptive" else places
    return np.mean([row.low <= true[int(row.file_name)] <= row.high for row in campaign.ranking()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    runs = options.runs
    for method, answers in (("adaptive", 1100), ("insertion", None)):
        held = [coverage(method, answers, options.seed + run) for run in range(runs // 10)]
        print(f"{method}: 95% intervals hold {np.mean(held):.1%} of the truth, in {len(held)} runs")
    compare(Study(), [620, 700, 760], runs, options, PAPER_SROCC)
    compare(Study(careless=2), [850, 950, 1020], runs, options, PAPER_SROCC)
    compare(Study(graded=True), [420, 500], runs // 4, options, PAPER_SROCC)
    compare(Study(images=1000), [4500, 5000, 5500, 6000], runs // 16, options)
    chance = run_studies(Study(careless=8), ["adaptive"], [700], range(runs // 2), options.jobs)
    reported = [point.reliability for (point,) in chance]
    print(
        f"random raters, 700 answers: reliability has mean {np.mean(reported):.3f}, "
        f"95th percentile {np.percentile(reported, 95):.2f}, maximum {max(reported):.2f}"
    )


if __name__ == "__main__":
    main()
