//! One CronJob in full, for its page and for `explain`.
