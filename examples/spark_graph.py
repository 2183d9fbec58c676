"""The addresses that the most others have paid, in Spark: spark-submit spark_graph.py SOURCE DIR

The wallet graph is made on this machine and written to DIR, which the executors must see too. Its
columns are those that GraphFrames expects: GraphFrame(vertices, edges).
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import blkdat

source, directory = sys.argv[1:]
blkdat.open(source).graph().write(directory)

spark = SparkSession.builder.appName("wallet graph").getOrCreate()
vertices = spark.read.parquet(f"{directory}/vertices.parquet")
edges = spark.read.parquet(f"{directory}/edges.parquet")

# An edge from a vertex to itself is change.
paid = (
    edges.where(F.col("src") != F.col("dst"))
    .groupBy(F.col("dst").alias("id"))
    .agg(F.count("*").alias("payers"), F.sum("value").alias("satoshis"))
)
addresses = vertices.where(F.col("kind") == "address").select("id")
for row in paid.join(addresses, "id").orderBy(F.desc("payers"), "id").limit(10).collect():
    print(f"{row.payers:>8} payers {row.satoshis:>20} satoshis  {row.id}")
