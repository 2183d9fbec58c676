"""Plots fee rates and output types: python notebook.py [SOURCE [PNG]]

Each `# %%` starts a cell, for editors that run scripts as notebooks.
It needs Polars and Matplotlib.
"""

# %%
import sys

import matplotlib.pyplot as plt
import polars as pl
from matplotlib.ticker import PercentFormatter

import blkdat

arguments = [] if "ipykernel" in sys.modules else sys.argv[1:]
chain = blkdat.open(arguments[0] if arguments else "~/.bitcoin")
print(chain)

# %% The last 2,016 blocks, in about 40 steps. Only their files are read.
first, last = chain.coverage.ranges[-1]
first = max(first, last - 2015)
recent = chain.between(first, last)
width = max(1, (last - first + 1) // 40)
step = (pl.col("height") // width * width).alias("step")

# %% Fee rates. Only the four columns that the query uses are computed.
rate = pl.col("fee") / pl.col("vsize")
rates = (
    recent.table("transactions")
    .scan_polars()
    .filter(~pl.col("is_coinbase"))
    .group_by(step)
    .agg(low=rate.quantile(0.25), median=rate.median(), high=rate.quantile(0.75))
    .sort("step")
    .collect()
)

# %% The share of each script type among the new outputs.
outputs = recent.table("outputs", columns=["height", "script_type"]).to_polars()
common = outputs["script_type"].value_counts(sort=True)["script_type"].head(6)
kind = pl.col("script_type")
shares = (
    outputs.group_by(step)
    .agg(
        *((kind == name).mean().alias(name) for name in common),
        other=(~kind.is_in(common.to_list())).mean(),
    )
    .sort("step")
)

# %%
figure, (above, below) = plt.subplots(2, sharex=True, figsize=(9, 6), layout="constrained")
above.fill_between(rates["step"], rates["low"], rates["high"], alpha=0.25, label="middle half")
above.plot(rates["step"], rates["median"], label="median")
above.set(title="Fee rate", ylabel="sat/vB", ylim=(0, None))
types = shares.drop("step")
below.stackplot(shares["step"], *types, labels=types.columns)
below.set(title="Outputs by script type", xlabel=f"{chain.coverage.network} height", ylim=(0, 1))
below.yaxis.set_major_formatter(PercentFormatter(1))
for axes in (above, below):
    axes.margins(x=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)

if len(arguments) > 1:
    figure.savefig(arguments[1])
else:
    plt.show()
