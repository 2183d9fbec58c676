//! Scans crawls, and reports on their hits.

mod scan;
