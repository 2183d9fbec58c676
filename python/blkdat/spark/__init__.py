"""The `blkdat` data source for PySpark 4.3 and later.

blkdat.spark.register(spark)
spark.read.format("blkdat").option("table", "transactions").load("hdfs:///bitcoin/blocks")
"""

from blkdat.spark._balances import balances
from blkdat.spark._source import read, register, scan

__all__ = ["balances", "read", "register", "scan"]
