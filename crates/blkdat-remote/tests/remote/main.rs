//! Remote sources against MinIO and HDFS (see `scripts/with-servers`) and against a mock server.

mod callers;
mod clouds;
mod failures;
mod mock;
mod servers;
mod support;
mod uploads;
mod web;
