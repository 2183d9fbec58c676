"""Counts inputs in Spark, through the data source: spark-submit spark_count_inputs.py SOURCE"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import blkdat

spark = SparkSession.builder.appName("count inputs").getOrCreate()
blkdat.spark.register(spark)
transactions = (
    spark.read.format("blkdat")
    .option("table", "transactions")
    .option("columns", "input_count")
    .load(sys.argv[1:])
)
print(transactions.agg(F.sum("input_count")).collect()[0][0])
