"""Ten-minute statistics of the mempool, each minute, in Spark Structured Streaming.

    blkdat follow --rpc URL --kafka BROKERS --kafka-format json
    spark-submit --packages org.apache.spark:spark-sql-kafka-0-10_2.13:SPARK_VERSION \\
        spark_realtime.py BROKERS
"""

import argparse

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

parser = argparse.ArgumentParser(description="Windowed statistics of the mempool")
parser.add_argument("brokers")
parser.add_argument("--topic", default="realtime")
parser.add_argument("--once", action="store_true", help="read what the topic holds, and stop")
args = parser.parse_args()

spark = SparkSession.builder.appName("mempool statistics").getOrCreate()
COLUMNS = "event string, txid string, first_seen timestamp, output_value long, fee long"
added = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", args.brokers)
    .option("subscribe", args.topic)
    .option("startingOffsets", "earliest")
    .load()
    .select(F.from_json(F.col("value").cast("string"), COLUMNS).alias("row"))
    .select("row.*")
    .where(F.col("event") == "mempool_added")
    .withWatermark("first_seen", "10 minutes")
    # Delivery is at least once, and a follower that restarts announces the mempool again.
    .dropDuplicatesWithinWatermark(["txid"])
)
figures = [
    function(column).alias(f"{prefix}_{name}")
    for name, column in [("volume", "output_value"), ("fees", "fee")]
    for prefix, function in [("total", F.sum), ("mean", F.avg), ("min", F.min), ("max", F.max)]
]
statistics = (
    added.groupBy(F.window("first_seen", "10 minutes", "1 minute"))
    .agg(F.count("*").alias("count"), *figures)
    .select(F.col("window.end").alias("until"), "*")
    .drop("window")
)
writer = statistics.writeStream.outputMode("update").format("console").option("truncate", False)
writer = (
    writer.trigger(availableNow=True) if args.once else writer.trigger(processingTime="5 seconds")
)
writer.start().awaitTermination()
