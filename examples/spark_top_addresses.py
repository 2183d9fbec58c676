"""The ten richest addresses, in Spark: spark-submit spark_top_addresses.py SOURCE"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import blkdat

spark = SparkSession.builder.appName("top addresses").getOrCreate()
balances = blkdat.spark.balances(spark, sys.argv[1:], funded=True)

# Early coins were paid to bare public keys, which have no address; see merge_pubkeys.
richest = balances.where(F.isnotnull("address")).orderBy(F.desc("balance"), "address").limit(10)
for row in richest.collect():
    print(f"{row.balance // 10**8:>10,}.{row.balance % 10**8:08}  {row.address}")
