//! Each setting of a CronJob, and where it came from.
