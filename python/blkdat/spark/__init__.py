"""The `blkdat` data source for PySpark 4.2 and later.

blkdat.spark.register(spark)
spark.read.format("blkdat").option("table", "transactions").load("hdfs:///bitcoin/blocks")
"""

from blkdat.spark._source import read, register, scan

__all__ = ["read", "register", "scan"]
