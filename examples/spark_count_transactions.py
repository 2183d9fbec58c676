"""Counts transactions in Spark: spark-submit spark_count_transactions.py SOURCE"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import blkdat

spark = SparkSession.builder.appName("count transactions").getOrCreate()
blocks = blkdat.spark.read(spark, sys.argv[1:], "blocks", columns=["transaction_count"])
print(blocks.agg(F.sum("transaction_count")).collect()[0][0])
